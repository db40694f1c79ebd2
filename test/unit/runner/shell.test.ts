import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import type { RunContext } from '../../../shared/worker/handler.js';
import { listen } from '../outbound/loopback.js';
import { message, runner, runWith } from './attempt.js';

const { attempt, failure } = runner();

async function logsOf(params: Record<string, unknown>, overrides: Partial<RunContext> = {}) {
  const run = runWith(params, overrides);
  expect(await attempt('shell', run)).toEqual({ exitCode: 0 });
  return run.logs;
}

afterEach(() => vi.unstubAllEnvs());

it('is absent unless allowed', () => {
  expect(Object.keys(runner({}, false).handlers)).toEqual(['http', 'publish', 'pool', 'k8s-job']);
});

it('runs under the shell that it is given, and takes ~ for the home folder', async () => {
  expect(await logsOf({ command: 'echo "$0"; pwd', shell: '/bin/bash', cwd: '~' })).toEqual([
    'info /bin/bash',
    `info ${await realpath(homedir())}`,
  ]);
});

it('logs both streams by line', async () => {
  const logs = await logsOf({ command: 'printf "a\\r\\nb"; printf c >&2' });
  expect(logs.sort()).toEqual(['info a', 'info b', 'warn c']);
});

it('holds only the start of a very long line', async () => {
  const logs = await logsOf({ command: 'head -c 5000000 /dev/zero; echo; echo next' });
  expect(logs[0]?.length).toBeLessThan(100_000);
  expect(logs.slice(1)).toEqual(['info next']);
});

it('gives the run on standard input, unless stdin is set', async () => {
  expect(await logsOf({ command: 'cat' })).toEqual([`info ${message}`]);
  expect(await logsOf({ command: 'cat', stdin: 'mine' })).toEqual(['info mine']);
  expect(await logsOf({ command: 'cat', stdin: '' })).toEqual([]);
});

it('passes the run as data, never as code', async () => {
  const logs = await logsOf(
    { command: 'echo "$RUN_KEY" "$RUN_INPUT" $RUN_SHARD/$RUN_SHARDS' },
    { key: '$(echo x)', input: '`echo y`' },
  );
  expect(logs).toEqual(['info $(echo x) "`echo y`" 1/3']);
});

it('starts with an input too large for a variable, and need not read it', async () => {
  expect(await logsOf({ command: 'echo "[$RUN_INPUT]"' }, { input: 'x'.repeat(250_000) })).toEqual(['info []']);
});

it("hides Belfry's variables", async () => {
  vi.stubEnv('BELFRY_SECRET_A', 'hush');
  vi.stubEnv('INHERITED', 'yes');
  const command = 'env | grep ^BELFRY_; echo $INHERITED $MINE';
  expect(await logsOf({ command, env: { MINE: 1 } })).toEqual(['info yes 1']);
  expect(await failure('shell', runWith({ command, env: { BELFRY_A: 'x' } }))).toMatchObject({ kind: 'permanent' });
});

it('runs in cwd, and says when that is missing', async () => {
  const cwd = await realpath(await mkdtemp(join(tmpdir(), 'belfry-shell-')));
  onTestFinished(() => rm(cwd, { recursive: true }));
  expect(await logsOf({ command: 'pwd', cwd })).toEqual([`info ${cwd}`]);
  await expect(attempt('shell', runWith({ command: 'pwd', cwd: join(cwd, 'no') }))).rejects.toThrow('params.cwd');
});

it.each([
  ['echo first >&2; printf last >&2; exit 3', 'The command exited with code 3: last'],
  ['kill -TERM $$', 'The command was killed by SIGTERM'],
])('fails on %s', async (command, message) => {
  expect(await failure('shell', runWith({ command }))).toEqual({ kind: 'plain', message });
});

it('starts nothing once aborted', async () => {
  const run = runWith({ command: 'echo started' }, { signal: AbortSignal.abort(new Error('cancelled')) });
  await expect(attempt('shell', run)).rejects.toThrow('cancelled');
  expect(run.logs).toEqual([]);
});

it.each(['wait', 'exit 0'])('kills a background process on abort, when the shell does %s', async (ending) => {
  // The process lives exactly as long as its connection.
  const { port, sockets } = await listen(createServer((socket) => socket.resume()));
  const script = `process.on('SIGTERM', () => {}); require('net').connect(${port}, '127.0.0.1')`;
  const controller = new AbortController();
  const params = { command: `"$NODE" -e "$SCRIPT" & ${ending}`, env: { NODE: process.execPath, SCRIPT: script } };
  const outcome = failure('shell', runWith(params, { signal: controller.signal }));
  await expect.poll(() => sockets.length).toBe(1);
  controller.abort(new Error('timed out'));
  expect(await outcome).toMatchObject({ message: 'timed out' });
  await expect.poll(() => sockets[0]?.destroyed).toBe(true);
});
