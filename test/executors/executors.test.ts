import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mavenClassPath } from '../../scripts/stack/downloads.js';
import { cacheDir } from '../../scripts/stack/layout.js';
import { runProgram } from '../../scripts/stack/program.js';
import { runTo, untilRun } from '../product/server.js';
import { freshEnvironment, temporaryFolder } from '../support/environment.js';
import { launch } from '../support/launch.js';
import { freePorts } from '../support/ports.js';
import { belfry, Product } from '../support/product.js';

const here = import.meta.dirname;
const token = 'executor-token';

async function java(version: string) {
  const jars = await mavenClassPath('xxl-job', join(here, `xxl-job-${version}.xml`));
  return ['java', '-Dfile.encoding=UTF-8', '-XX:TieredStopAtLevel=1', '-cp', jars, join(here, 'Executor.java')];
}

async function python(version: string) {
  const folder = join(cacheDir, `pyxxl-${version}`);
  if (!existsSync(join(folder, 'bin/python'))) await runProgram('python3', ['-m', 'venv', folder]);
  await runProgram(join(folder, 'bin/pip'), ['install', '--quiet', `pyxxl==${version}`]);
  return [join(folder, 'bin/python'), join(here, 'executor.py')];
}

function startExecutor(command: string[], admin: string, port: number) {
  const folder = temporaryFolder();
  return launch([...command, admin, token, String(port), folder], folder, { PATH: process.env.PATH });
}

test.for([
  ['xxl-job-core', '2.4.2', '/xxl-job-admin'],
  ['xxl-job-core', '3.3.2', ''],
  ['pyxxl', '0.4.8', '/xxl-job-admin'],
])(
  '%s %s registers, runs, shards, fails, times out, is killed, and has its logs read',
  async ([kind, version = '', base]) => {
    const command = await (kind === 'pyxxl' ? python : java)(version);
    const server = await Product.start(await freshEnvironment({ BELFRY_XXL_JOB_TOKEN: token, BELFRY_LEASE: '4s' }));
    const ports = await freePorts(2);
    const executors = ports.map((port) => startExecutor(command, server.url + base, port));
    const members = async () => (await server.call('GET', '/pools')).items[0]?.members;
    const seen = (text: string) => executors.reduce((count, { output }) => count + output.split(text).length - 1, 0);
    const logOf = async (id: string) =>
      (await server.call('GET', `/runs/${id}/logs`)).items.map(({ text }: { text: string }) => text).join('\n');
    const define = (key: string, more: object = {}, handler = 'work') =>
      server.call('PUT', `/jobs/${key}`, {
        handler: 'xxl-job',
        params: { app: 'shop', handler, argument: key, routing: 'failover' },
        retry: { delays: [] },
        ...more,
      });
    await expect.poll(members, { timeout: 120_000 }).toMatchObject(Array(2).fill({ source: 'xxl-job', state: 'live' }));

    await define('close');
    const closed = await runTo(server, 'succeeded', 'close');
    await untilRun(server, closed, { output: expect.stringContaining('closed 12') });
    await expect.poll(() => logOf(closed)).toContain('对账 close 0/1');

    const [long, huge] = [
      await runTo(server, 'succeeded', 'close', { input: 'long' }),
      await runTo(server, 'succeeded', 'close', { input: 'huge' }),
    ];
    const findInWholeLog = async (id: string, pattern: RegExp) =>
      (await belfry({ BELFRY_URL: server.url, BELFRY_TOKEN: 'test-token' }, 'run', 'logs', id)).stdout.match(pattern);
    await expect.poll(() => findInWholeLog(long, /line 1(?:500)?\b/g)).toEqual(['line 1', 'line 1500']);
    await expect.poll(() => findInWholeLog(huge, /对账 huge|is full|too long/g)).toHaveLength(2);

    await define('hang-alone', { overlap: 'replace' });
    await runTo(server, 'running', 'hang-alone');
    await expect.poll(() => seen('began hang-alone')).toBe(1);
    await runTo(server, 'succeeded', 'hang-alone', { input: 'successor' });
    await expect.poll(() => executors.map(({ output }) => output).join()).toMatch(/ended hang-alone.*began successor/s);

    await define('wide', { shards: 'broadcast' });
    await server.call('POST', '/jobs/wide/run');
    await expect.poll(() => server.runs({ job: 'wide' })).toMatchObject(Array(2).fill({ state: 'succeeded' }));
    await expect
      .poll(() => executors.map(({ output }) => output.match(/began wide \S+/g)).sort())
      .toEqual([['began wide 0/2'], ['began wide 1/2']]);

    await define('fail', { retry: { delays: ['0s'] } });
    const failed = await server.call('GET', `/runs/${await runTo(server, 'failed', 'fail')}`);
    expect([failed.attempt, failed.error]).toEqual([2, expect.stringContaining('The books do not balance')]);
    await define('unknown', {}, 'nobody');
    await untilRun(server, await runTo(server, 'failed', 'unknown'), {
      error: expect.stringMatching(/refused it.*nobody/),
    });

    await define('hang-late', { timeout: '2s' });
    await runTo(server, 'failed', 'hang-late');
    await expect.poll(() => seen('ended hang-late')).toBe(1);

    // Two runs of one job, side by side on one executor. Only the one that is cancelled stops.
    await define('hang', { onUnknown: 'confirm' });
    const [cancelled, lost] = [
      await runTo(server, 'running', 'hang', { input: 'hang-1' }),
      await runTo(server, 'running', 'hang', { input: 'hang-2' }),
    ];
    await expect
      .poll(() => Promise.all([cancelled, lost].map(logOf)))
      .toEqual(Array(2).fill(expect.stringContaining('对账 hang-')));
    await server.call('POST', `/runs/${cancelled}/cancel`);
    await expect.poll(() => [seen('ended hang-1'), seen('ended hang-2')]).toEqual([1, 0]);

    const holder = executors.findIndex(({ output }) => output.includes('began hang-2'));
    await executors[holder]?.end('SIGKILL');
    executors[holder] = startExecutor(command, server.url + base, ports[holder] ?? 0);
    await untilRun(server, lost, { state: 'unconfirmed', error: expect.stringContaining('sent no callback') });
    await expect
      .poll(async () => (await members()).map(({ seenAt }: { seenAt: string }) => seenAt > failed.finishedAt))
      .toContain(true);
    expect([seen('began hang-2'), (await logOf(lost)).split('对账').length]).toEqual([0, 2]);

    await executors[1 - holder]?.end('SIGTERM');
    await expect.poll(members).toHaveLength(1);
    await runTo(server, 'succeeded', 'close');

    // pyxxl does not check the token of what it is sent.
    if (kind === 'pyxxl') return;
    const stranger = await Product.start(await freshEnvironment({ BELFRY_XXL_JOB_TOKEN: 'another-token' }));
    await stranger.call('POST', '/apply', {
      pools: [{ name: 'shop', members: [(await members())[0].url] }],
      jobs: [{ key: 'a', handler: 'xxl-job', params: { app: 'shop', handler: 'work' }, retry: { delays: [] } }],
    });
    await untilRun(stranger, await runTo(stranger, 'failed', 'a'), {
      error: expect.stringContaining('It has another access token'),
    });
  },
);
