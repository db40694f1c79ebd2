import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { patiently, runTo, withHandlers } from '../../product/server.js';
import { freshEnvironment, type TestEnvironment, temporaryFolder } from '../../support/environment.js';
import { stackSetting } from '../../support/mode.js';
import { Product } from '../../support/product.js';
import { TcpProxy } from '../../support/proxy.js';
import { unhurried } from './kcat.js';

/** A scheduler with the API, and three workers, each a process. */
async function startWithWorkers(settings: TestEnvironment, queues: string): Promise<Product> {
  const startWorker = () => Product.start(settings, '--services', 'runner', '--queues', queues, ...withHandlers);
  const starting = Product.start(settings, '--services', 'scheduler,api');
  await Promise.all([starting, startWorker(), startWorker(), startWorker()]);
  return starting;
}

test.for(['with', 'without'])(
  '%s Redis, a 3-second job due every second never runs twice at once',
  patiently,
  async (mode) => {
    const redis = await TcpProxy.start(new URL(stackSetting('BELFRY_REDIS_URL')).host);
    onTestFinished(() => redis.close());
    if (mode === 'without') redis.cut();
    const settings = await freshEnvironment({ BELFRY_REDIS_URL: `redis://${redis.address}` });
    const server = await startWithWorkers(settings, 'default=10');
    const file = join(temporaryFolder(), 'record');
    writeFileSync(file, '');
    const record = (): string => readFileSync(file, 'utf8');
    const trigger = { cron: '* * * * * *', timezone: 'UTC' };
    await server.call('PUT', '/jobs/long', { handler: 'record', params: { file }, trigger });

    await expect.poll(record, unhurried).toMatch(/end slot.*begin slot/s);
    await server.call('POST', '/jobs/long/run');
    await expect.poll(record, unhurried).toMatch(/end manual.*end slot/s);

    expect(record()).toMatch(/^(?:begin (.+)\nend \1\n)+(?:begin .+\n)?$/);
    expect(await server.runs({ state: 'skipped' })).not.toEqual([]);
    expect(redis.attempts).toBeGreaterThan(0);
  },
);

test('a queue that is full holds up no other', patiently, async () => {
  const server = await startWithWorkers(await freshEnvironment(), 'default=1,slow=1');
  const until = join(temporaryFolder(), 'done');
  await server.call('PUT', '/jobs/slow', { handler: 'hold', params: { until }, queue: 'slow', priority: 9 });
  await server.call('PUT', '/jobs/quick', { handler: 'echo' });
  const states = async () => (await server.runs({ job: 'slow' })).map(({ state }) => state).sort();
  const full = ['queued', 'queued', 'running', 'running', 'running'];

  await server.call('POST', '/commands', Array(5).fill({ type: 'run', job: 'slow' }));
  await expect.poll(states).toEqual(full);
  for (let count = 0; count < 5; count++) await runTo(server, 'succeeded', 'quick');
  expect(await states()).toEqual(full);

  writeFileSync(until, '');
  await expect.poll(states).toEqual(Array(5).fill('succeeded'));
});
