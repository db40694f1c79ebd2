import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../support/environment.js';
import { belfry, projectRoot } from '../support/product.js';
import { patiently } from './server.js';

/** Embedded in either mode. Unlike `Product`, it can be watched before it listens. */
function launch(data: string, log: number | 'pipe', ...args: string[]) {
  const words = ['dist/cli/main.js', 'start', '--port', '0', '--data', data, ...args];
  const child = spawn(process.execPath, words, { cwd: projectRoot, env: {}, stdio: ['ignore', 'pipe', log] });
  const exited = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on('data', (text) => {
      output += text;
    });
  }
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  return { child, exited, says: (text: string) => expect.poll(() => output, { timeout: 60_000 }).toContain(text) };
}

test('a log that cannot be written does not end the process', patiently, async () => {
  const readOnly = openSync(import.meta.filename, 'r');
  onTestFinished(() => closeSync(readOnly));
  const { child, exited, says } = launch(temporaryFolder(), readOnly, '--services', 'api');
  await says('is listening');
  // It logs that it is shutting down.
  child.kill('SIGTERM');
  expect(await exited).toEqual([0, null]);
});

test.each([
  ['a worker', ['--services', 'runner']],
  ['a belfry file', ['--services', 'api', '--file', 'examples/hello/belfry.yaml']],
])('a start with %s outlasts a database that can be read but not written', patiently, async (_what, args) => {
  const data = temporaryFolder();
  await belfry({}, 'migrate', '--data', data);
  const rival = new Sqlite(join(data, 'belfry.db')).exec('BEGIN IMMEDIATE');
  const { says } = launch(data, 'pipe', ...args);
  await says('SQLite is failing; will keep trying');
  rival.close();
  await says('is listening');
});
