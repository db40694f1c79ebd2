import { expect, it } from 'vitest';
import { renewLeases } from '../../../shared/core/runs/leases.js';
import { byShop, costOf, keysOf, limited } from '../../support/limited.js';
import { upTo } from '../../support/notifying.js';
import { failed, failedForGood, succeeded, unknown } from '../../support/rig.js';

// Twelve ways in which the flow control of other schedulers has broken: `vitest -t "known failure"` runs them.
// The races among them are in test/cluster/limit-races.test.ts, and the last three in debounce.test.ts.

it('known failure 1: a worker that was thought dead does not free its place a second time', async () => {
  const { rig, enqueue, claim, start, use } = await limited({ concurrency: 1, retry: { max: 20, base: '1ms' } });
  await enqueue('xxxxxx');
  let running = await claim();
  for (const outcome of [succeeded(), failed, unknown, failedForGood]) {
    const silent = running;
    await rig.pass('31s');
    running = await claim();
    expect(running).toHaveLength(1);
    for (const _ of upTo(2)) await rig.finish(silent, outcome);
    await rig.pass('6s');
    expect([await start(), (await use()).limits[0].used]).toEqual([[], 1]);
  }
});

it("known failure 1: nor does its late report free the place of its own run's next attempt", async () => {
  const { rig, enqueue, claim, start } = await limited({ concurrency: 1, retry: { delays: ['0s'] } });
  await enqueue('x');
  const silent = await claim();
  await rig.pass('31s');
  expect(await claim()).toMatchObject([{ run: { runKey: 'x1', attempt: 2 } }]);
  await enqueue('x');
  await rig.finish(silent);
  await rig.pass('6s');
  expect(await start()).toEqual([]);
});

it('known failure 2: a place does not lapse under a run that lasts many leases', async () => {
  const { rig, enqueue, claim, start } = await limited({ concurrency: byShop(1), timeout: '1d' });
  await enqueue('xx');
  const [holder] = await claim();
  for (const _ of upTo(10)) {
    await rig.pass('25s');
    await renewLeases(rig.runtime, [{ runId: holder.run.id, attempt: 1 }]);
    expect(await start()).toEqual([]);
  }
  await rig.finish(holder);
  expect(await start()).toEqual(['x2']);
});

it('known failure 4: a burst on one key costs no more than a short line, and nothing while it waits', async () => {
  const costs = [];
  for (const size of [100, 1000]) {
    const { rig, enqueue, claim } = await limited({ concurrency: byShop(30) });
    const adding = await costOf(rig, () => enqueue(Array(size).fill('x')));
    expect(adding.statements.filter(({ text }) => /belfry_(limits|places)/.test(text))).toEqual([]);
    const running = await claim();
    const waiting = await costOf(rig, claim);
    expect(waiting.rowsRead).toBe(0);
    const { statements, rowsRead } = await costOf(rig, async () => {
      await enqueue('y');
      expect(keysOf(await rig.claim())).toEqual(['y1']);
      await rig.finish(running);
      expect(await rig.claim()).toHaveLength(30);
    });
    costs.push([statements.length, rowsRead]);
  }
  expect(costs[1]).toEqual(costs[0]);
});

type Steps = Awaited<ReturnType<typeof limited>>;
const cancel = ({ rig }: Steps, runId: number | string) => rig.send('cancel-run', undefined, { runId: String(runId) });

it.each<[string, (steps: Steps) => Promise<unknown>]>([
  ['succeeds', async ({ rig, claim }) => rig.finish(await claim())],
  ['fails for good', async ({ rig, claim }) => rig.finish(await claim(), failedForGood)],
  ['waits for a retry', async ({ rig, claim }) => rig.finish(await claim(), failed)],
  ['is unconfirmed', async ({ rig, claim }) => rig.finish(await claim(), unknown)],
  ['is cancelled while it waits', async (steps) => cancel(steps, (await steps.runOf('x1')).id)],
  ['is cancelled while it runs', async (steps) => cancel(steps, (await steps.claim())[0].run.id)],
  ['expires', ({ rig }) => rig.pass('1h')],
  ['loses its worker', ({ rig, claim }) => claim().then(() => rig.pass('31s'))],
  [
    'is deferred, and then cancelled',
    async (steps) => {
      const [claim] = await steps.claim();
      await steps.rig.finish(claim, { kind: 'deferred', reason: 'not now' });
      await cancel(steps, claim.run.id);
    },
  ],
  [
    'is handed over, and gets no result',
    async ({ rig, claim }) => {
      await rig.finish(await claim(), { kind: 'handed-over', heartbeatTimeout: 1000 });
      await rig.pass('1s');
    },
  ],
  [
    'loses its job, and then its worker',
    async ({ rig, claim }) => {
      await claim();
      await rig.send('delete', 'a');
      await rig.pass('31s');
    },
  ],
  [
    'ends after its job has lost its limit',
    async ({ rig, claim }) => {
      const running = await claim();
      await rig.add('a');
      await rig.finish(running);
    },
  ],
])('known failure 6: no place leaks when a run %s', async (_what, end) => {
  const concurrency = [{ limit: 1, group: 'all' }, byShop(1, { group: 'shops' })];
  const steps = await limited({ concurrency, onUnknown: 'confirm', retry: { delays: ['1d'] }, expireAfter: '1h' });
  const { rig, enqueue, start, rowsIn } = steps;
  await rig.add('b', { concurrency });
  await enqueue('x');
  await end(steps);
  await rig.pass('2s');
  expect(await rowsIn('places')).toBe(0);
  await enqueue('x', 'b');
  expect(await start()).toEqual(['x2']);
});

it("known failure 6: a cancelled run's place passes to the next once its handler has had time to stop", async () => {
  const steps = await limited({ concurrency: 1 });
  await steps.enqueue('xx');
  await cancel(steps, (await steps.claim())[0].run.id);
  await steps.rig.pass('500ms');
  expect(await steps.start()).toEqual([]);
  await steps.rig.pass('1500ms');
  expect(await steps.start()).toEqual(['x2']);
});

it('known failure 7: runs that wait for a rate hold no place, and are not forgotten at a restart', async () => {
  const before = await limited({ concurrency: 2, rate: byShop('1/m') });
  await before.enqueue('xxxx');
  expect(await before.rig.work()).toEqual(['x1']);
  const { rig, enqueue, claim, start } = await before.restart();
  await enqueue('wyz');
  const running = await claim();
  expect(keysOf(running).filter((key) => !key.startsWith('x'))).toHaveLength(2);
  await rig.finish(running);
  expect(await rig.work()).toHaveLength(1);
  await rig.pass('61s');
  expect(await start()).toEqual(['x2']);
});

it('known failure 8: limits that are never reached delay no run, and cost fifty runs what they cost one', async () => {
  const { rig, enqueue } = await limited({ concurrency: [1000, byShop(1000)], rate: '1000/s' });
  const costs = [];
  for (const size of [1, 1, 50]) {
    await enqueue(Array(size).fill('x'));
    // The clock stands still, and no scheduler looks.
    const { transactions, statements } = await costOf(rig, async () => expect(await rig.claim()).toHaveLength(size));
    costs.push([transactions, statements.length]);
  }
  expect(costs[2]).toEqual(costs[1]);
  expect(costs[2][0]).toBe(1);
});

it.each([10, byShop(10)])(
  'known failure 9: a concurrency of %j keeps a worker with 10 slots full, with one claim for each batch',
  async (concurrency) => {
    const { rig, enqueue } = await limited({ concurrency });
    await enqueue(Array(100).fill('x'));
    const running = await rig.claim(10);
    for (const ended of [10, 1, 3, 10, 7]) {
      await rig.finish(running.splice(0, ended));
      running.push(...(await rig.claim(ended)));
      expect(running).toHaveLength(10);
    }
  },
);
