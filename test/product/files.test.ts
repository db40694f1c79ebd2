import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../support/environment.js';
import { belfry } from '../support/product.js';
import { patiently, startServer } from './server.js';
import { terminal } from './terminal.js';

const flow = 'concurrency: [5, { limit: 1, by: key, group: till }], rate: "5/s, 9/m", breaker: {}, expireAfter: 1h';
const shop = `
calendars:
  - { name: office, daysOff: ["2090-01-02"] }
jobs:
  - key: shop.open
    name: 开门
    trigger: { cron: "0 8 * * *", timezone: Asia/Shanghai, calendar: office, startAt: "2090-01-01T00:00:00Z" }
    handler: echo
    params: { tenant: 9007199254740993, branch: "\${env:BRANCH}", literal: "$\${env:BRANCH}", key: "\${secret:TILL}" }
  - { key: shop.count, handler: echo, trigger: { after: { jobs: [shop.open] } }, stopped: true, ${flow} }
`;

function fileOf(text: string, name = 'belfry.yaml'): string {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, text);
  return path;
}

test('a file is applied whole or not at all, and comes back from export', patiently, async () => {
  const { server, settings } = await startServer();
  const { ok, json, fails } = terminal({ ...settings, BRANCH: 'north' });
  const keys = async () => (await server.call('GET', '/jobs')).items.map(({ key }: { key: string }) => key);

  // The first fault is found before the file is sent, the second when the server has already taken the rest.
  const typo = fileOf(`${shop}  - { key: shop.close, handler: echo, timout: 1m }\n`);
  expect(await fails(`apply ${typo}`)).toContain(`${typo}:11: jobs.2.timout: is not a known field`);
  const cycle = fileOf(`${shop}  - { key: shop.loop, handler: echo, trigger: { after: { jobs: [shop.loop] } } }\n`);
  expect(await fails(`apply ${cycle}`)).toContain(`${cycle}:11: jobs.2.trigger.after`);
  expect(await ok(`apply ${fileOf(shop)} --dry-run`)).toMatch(/^created +calendar +office\n.*nothing was changed/s);
  expect(await server.call('GET', '/export')).toEqual({ jobs: [] });

  expect(await ok(`apply ${fileOf(shop)}`)).toMatch(
    /^created +job +shop\.open +At 08:00.* next 2090-01-03 08:00:00\+08:00/m,
  );
  expect((await server.call('GET', '/audit')).items).toMatchObject([
    ...Array(3).fill({ actor: 'cli:ada', ok: true }),
    { type: 'apply', ok: false, error: expect.stringContaining('makes a cycle') },
  ]);
  const stored = await server.call('GET', '/export');
  expect(stored.jobs[0]).toMatchObject({
    concurrency: [5, { limit: 1, by: 'key', group: 'till' }],
    rate: '5/s, 9/m',
    breaker: {},
    expireAfter: '1h',
  });
  expect(stored.jobs[1].params).toEqual({
    tenant: 9007199254740993n,
    branch: 'north',
    literal: `\${env:BRANCH}`,
    key: `\${secret:TILL}`,
  });
  const exported = fileOf(await ok('export'));
  expect(await ok(`apply ${fileOf(await ok('export --json'), 'belfry.json')}`)).toMatch(/^(unchanged .*\n){3}$/);

  for (const key of ['shop.old', 'shopping']) await server.call('PUT', `/jobs/${key}`, { handler: 'echo' });
  const { jobs } = await json(`apply ${exported} --prune shop. --dry-run`);
  expect(jobs.at(-1)).toMatchObject({ key: 'shop.old', change: 'deleted' });
  expect(await keys()).toContain('shop.old');
  expect(await fails(`apply --prune ${exported} ${exported}`)).toContain('--prune needs a prefix');
  expect(await ok(`apply ${exported} --prune shop.`)).toMatch(/^(unchanged .*\n){3}deleted +job +shop\.old\n$/);
  expect(await keys()).toEqual(['shop.count', 'shop.open', 'shopping']);

  const other = await startServer();
  await terminal(other.settings).ok(`apply ${exported}`);
  expect(await other.server.call('GET', '/export')).toEqual(stored);
});

test('an export is whole past the limits of a file, and says that one apply cannot take it', patiently, async () => {
  const { server, settings } = await startServer();
  const jobs = Array.from({ length: 70 }, (_, index) => ({
    key: `large.${100 + index}`,
    handler: 'echo',
    params: { text: '钟'.repeat(85_000) },
  }));
  for (const part of [jobs.slice(0, 35), jobs.slice(35)]) await server.call('POST', '/apply', { jobs: part });
  expect(await server.call('GET', '/export')).toEqual({ jobs });
  expect((await belfry(settings, 'export', '--json')).stderr).toContain('Export it in parts');
  expect((await belfry(settings, 'export', 'large.10', '--json')).stderr).toBe('');
});
