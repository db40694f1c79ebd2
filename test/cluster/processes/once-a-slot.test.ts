import { expect, test } from 'vitest';
import type { Reply } from '../../../schemas/command.js';
import { freshEnvironment } from '../../support/environment.js';
import { Product } from '../../support/product.js';
import { startRedis } from '../../support/redis-servers.js';
import { startTarget } from '../../support/target.js';
import { Kcat, unhurried } from './kcat.js';
import { rewind } from './rewind.js';

test('two schedulers and two runners call each slot once, through FLUSHALL, replay and kill -9', async () => {
  const redis = await startRedis();
  const settings = await freshEnvironment({ BELFRY_REDIS_URL: redis.url });
  const kcat = new Kcat(settings);
  let hold: ((answer: () => void) => void) | undefined;
  const target = await startTarget((_call, response) => (hold ? hold(() => response.end()) : response.end()));
  const startAll = () =>
    Promise.all(
      ['scheduler', 'scheduler', 'runner', 'runner'].map((name) => Product.start(settings, '--services', name)),
    );

  // These policies drop no slot however slow the machine is, and `queue` takes the lock in Redis.
  const ticking = {
    trigger: { cron: '* * * * * *', timezone: 'UTC' },
    handler: 'http',
    params: { url: target.url, readTimeout: '5m' },
    overlap: 'queue',
    misfire: 'all',
  };
  const slotsOf = (job: string): number[] =>
    target.calls.flatMap(({ run }) => (run.job === job ? Date.parse(run.key) : [])).sort((a, b) => a - b);
  /** Waits until the next three slots are past, and finds every slot from `first` on called once. */
  const expectOnceASlot = async (job: string, first: string, step = 1000): Promise<void> => {
    const from = Date.parse(first);
    const due = Array.from({ length: Math.floor((Date.now() - from) / step) + 4 }, (_, n) => from + n * step);
    const called = () => slotsOf(job).filter((slot) => slot >= from && slot <= Number(due.at(-1)));
    await expect.poll(() => due.filter((slot) => !called().includes(slot)), unhurried).toEqual([]);
    expect(called()).toEqual(due);
  };

  /** Takes a job through every command, with the steady job as the clock that shows time has passed. */
  const expectCommandsToWork = async (job: string): Promise<void> => {
    await expectOnceASlot(job, (await kcat.command('add', job, ticking)).nextFireAt);
    await expectOnceASlot(job, (await kcat.command('cron', job, { cron: '*/2 * * * * *' })).nextFireAt, 2000);
    const stoppedAt = Date.parse((await kcat.command('stop', job)).updatedAt);
    await expectOnceASlot('steady', steady.nextFireAt);
    const { nextFireAt } = await kcat.command('start', job);
    await expectOnceASlot(job, nextFireAt, 2000);
    expect(slotsOf(job).filter((slot) => slot > stoppedAt && slot < Date.parse(nextFireAt))).toEqual([]);
    await kcat.command('delete', job);
    deletedAt.set(job, Date.now());
  };

  let processes = await startAll();
  await kcat.untilTopicExists('commands');
  const deletedAt = new Map<string, number>();
  const steady = await kcat.command('add', 'steady', ticking);
  await expectCommandsToWork('before');

  // A call is kept waiting, so that FLUSHALL takes a lock from a handler that is running.
  const answer = await new Promise<() => void>((resolve) => {
    hold = resolve;
  });
  hold = undefined;
  expect(await redis.client.dbsize()).toBeGreaterThan(0);
  await redis.client.flushall();
  await kcat.command('add', 'manual', { handler: 'http', params: { url: target.url } });
  await kcat.command('run', 'manual');
  answer();
  await expectOnceASlot('steady', steady.nextFireAt);

  expect(await Promise.all(processes.map((each) => each.kill('SIGTERM')))).toEqual([0, 0, 0, 0]);
  const replies = await kcat.read<Reply>('replies');
  const replays = await Promise.all([
    rewind(settings, 'commands', 'scheduler'),
    rewind(settings, 'triggers.default', 'workers.default'),
  ]);
  processes = await startAll();
  for (const untilReplayed of replays) await untilReplayed();
  await expectOnceASlot('steady', steady.nextFireAt);
  // Each command was answered again, and with its first reply.
  await expect
    .poll(async () => (await kcat.read('replies')).length, unhurried)
    .toBeGreaterThanOrEqual(replies.length + new Set(replies.map(({ commandId }) => commandId)).size);
  expect(replies).toEqual(expect.arrayContaining(await kcat.read('replies')));

  await processes[0]?.kill();
  await expectCommandsToWork('after');
  await expectOnceASlot('steady', steady.nextFireAt);

  for (const [job, time] of deletedAt) expect(slotsOf(job).at(-1)).toBeLessThanOrEqual(time);
  expect(slotsOf('manual')).toHaveLength(1);
  const calls = target.calls.map(({ run }) => `${run.job} ${run.key}`);
  expect(calls).toEqual([...new Set(calls)]);
}, 600_000);
