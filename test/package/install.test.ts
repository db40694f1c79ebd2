import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../support/environment.js';
import { launch } from '../support/launch.js';
import { projectRoot } from '../support/product.js';
import { outside, sh } from './tools.js';

const program = `
import { createRequire } from 'node:module';
import { Client, type Handler, PermanentError, Worker } from 'belfry';

export const handler: Handler<{ shop: string }> = ({ params, signal }) => {
  signal.throwIfAborted();
  throw new PermanentError(params.shop);
};
export const makeWorker = (): Worker => new Worker({ handlers: { handler } });
// @ts-expect-error: were the types missing, a job without a handler would pass.
export const misuse = (): unknown => client.add({ key: 'a' });

const client = new Client({ url: process.argv[2], token: 'test-token' });
const { result } = await client.timer('hello.tick', { key: 1n, in: '1h' });
await client.close();
const drivers = Object.keys(createRequire(import.meta.url).cache).filter((path) => /knex|mysql2|sqlite|ioredis|kafkajs/.test(path));
console.log(result?.state, drivers.length);
`;

const sources: Record<string, (folder: string) => Promise<string>> = {
  'the tarball': async (folder) =>
    `./${(await sh(projectRoot, `npm pack --silent --pack-destination ${folder}`)).trim()}`,
  // What is committed, so a change must be committed before this sees it.
  'a git URL': async () => `git+file://${projectRoot}`,
};

test.each(Object.keys(sources))(
  'installed from %s, Belfry starts, serves its console, delivers a digest and has types',
  async (from) => {
    const folder = temporaryFolder();
    const { devDependencies } = JSON.parse(readFileSync(`${projectRoot}package.json`, 'utf8'));
    const tools = ['typescript', '@types/node'].map((name) => `${name}@${devDependencies[name]}`);
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    await sh(folder, `npm install --prefer-offline ${await sources[from]?.(folder)} ${tools.join(' ')}`);
    cpSync(`${projectRoot}examples/hello`, folder, { recursive: true });

    const command = 'node_modules/.bin/belfry start --port 0 --file belfry.yaml --handlers handlers.js';
    const server = launch(command.split(' '), folder, { ...outside, BELFRY_TOKEN: 'test-token' });
    await expect.poll(() => server.output, { timeout: 120_000 }).toContain('signs in once');
    const [, url] = /listening on (\S+)/.exec(server.output) ?? [];
    const [, script] = /src="\.(\/assets\/[^"]+)"/.exec(await (await fetch(String(url))).text()) ?? [];
    expect((await fetch(`${url}${script}`)).headers.get('content-type')).toContain('javascript');
    await expect.poll(() => readdirSync(join(folder, '.belfry/outbox'))).not.toEqual([]);

    writeFileSync(join(folder, 'main.ts'), program);
    await sh(folder, 'node_modules/.bin/tsc --strict --module nodenext --target es2023 --types node main.ts');
    expect(await sh(folder, `node main.js ${url}`)).toBe('scheduled 0\n');
    expect(await server.end('SIGTERM')).toBe(0);
  },
);
