import { describe, expect, it } from 'vitest';
import { readBacklogs } from '../../../shared/core/runs/backlog.js';
import { watchQueues } from '../../../shared/features/alerts/watch-queues.js';
import { byShop, limited, stepsOf } from '../../support/limited.js';
import { upTo } from '../../support/notifying.js';
import { failed } from '../../support/rig.js';
import { watched } from '../../support/watched.js';

describe('a run that waits', () => {
  it.each([
    [{ concurrency: 2 }, 'concurrency', /concurrency of 2\. 2 runs are ahead of it/],
    [{ concurrency: byShop(1) }, 'concurrency', /1 for each input\.shop\. 1 run with the same value is ahead/],
    [{ rate: { limit: '2/m', group: 'bank' } }, 'rate', /2\/m in the group bank\. 2 runs are ahead/],
    [{ rate: '2/m', fairBy: 'input.shop' }, 'rate', /rate of 2\/m\. 1 run with the same value is ahead/],
  ])('under %j says for what, and how many are ahead', async (definition, reasonCode, words) => {
    const { rig, enqueue, start, runOf, why } = await limited(definition);
    await enqueue('xyxyx');
    await start();
    const expected = { state: 'queued', reasonCode, reason: expect.stringMatching(words) };
    const listed = await runOf('x3');
    expect([listed, await rig.run(listed.id)]).toMatchObject([expected, expected]);
    expect(await why('x3')).toMatch(words);
    expect((await runOf('x2')).reason).toMatch(/No run.* is ahead/);
  });

  it('counts down as those ahead start, and has no reason once it has started', async () => {
    const { rig, enqueue, claim, runOf } = await limited({ concurrency: 1 });
    await enqueue('xxxx');
    for (const words of ['2 runs are', '1 run is', 'No run is']) {
      const running = await claim();
      expect((await runOf('x4')).reason).toContain(words);
      await rig.finish(running);
    }
    await claim();
    expect(await runOf('x4')).toMatchObject({ state: 'running', reason: null });
  });

  it('names the limit that holds it now', async () => {
    const { rig, enqueue, claim, runOf } = await limited({ concurrency: 1, rate: '2/m' });
    await enqueue('xxx');
    for (const code of ['concurrency', 'rate']) {
      await rig.finish(await claim().finally(async () => expect((await runOf('x3')).reasonCode).toBe(code)));
    }
    await rig.add('a');
    expect((await runOf('x3')).reason).toBeNull();
  });
});

it("shows a job's limits, their use and its busiest keys", async () => {
  const definition = { concurrency: [9, byShop(2)], rate: { limit: '50/s, 60/m', group: 'bank' }, breaker: {} };
  const { rig, enqueue, start, use, why } = await limited(definition);
  await enqueue('yyyzxxxxx');
  for (const _ of upTo(4)) await rig.send('run', 'a', { input: { shop: 9007199254740993n } });
  await start();
  const plain = { by: null, group: null, pausedUntil: null };
  const key = (shop: string, waiting: number) => ({
    values: { 'input.shop': shop },
    waiting,
    running: 2,
    waitsFor: 'concurrency',
  });
  expect(await use()).toEqual({
    limits: [
      { ...plain, kind: 'rate', limit: '50/s, 60/m', group: 'bank', used: 7 },
      { ...plain, kind: 'concurrency', limit: '9', used: 7 },
      { ...plain, kind: 'concurrency', limit: '2', by: 'input.shop', used: null },
    ],
    keys: [key('x', 3), key('9007199254740993', 2), key('y', 1)],
    breaker: { state: 'closed', until: null, cause: null, failingSince: null },
  });
  expect(await why()).toMatch(/concurrency is 9, with 7 in use.*waiting for x \(3\), 9007199254740993 \(2\), y \(1\)/);
  await rig.add('b');
  expect(await use('b')).toEqual({ limits: [], keys: [], breaker: null });
});

describe('expireAfter', () => {
  const expired = { state: 'failed', reasonCode: 'expired', attempt: 0 };

  it.each([
    ['a worker', {}],
    ['a rate', { rate: '1/d' }],
    ["its key's rate", { rate: byShop('1/d') }],
    ["its job's rate, among keys", { rate: '1/d', fairBy: 'input.shop' }],
  ])('fails a run that has waited so long for %s, and no sooner', async (_what, definition) => {
    const { rig, enqueue, claim, runOf } = await limited({ ...definition, expireAfter: '10m', timeout: '1h' });
    await enqueue('xx');
    await rig.finish(await claim(1), { kind: 'handed-over', heartbeatTimeout: undefined });
    await rig.pass('5m');
    await enqueue('x');
    await rig.pass('299s');
    expect(await rig.states('a')).toEqual(['running', 'queued', 'queued']);
    await rig.pass('1s');
    expect(await runOf('x2')).toMatchObject({ ...expired, error: expect.stringContaining('10m') });
    expect(await rig.states('a')).toEqual(['running', 'failed', 'queued']);
    await rig.pass('5m');
    expect(await runOf('x3')).toMatchObject(expired);
  });

  it('fails the runs that have waited so long for their turn, and passes it to the next', async () => {
    const { rig, enqueue, claim } = await limited({ overlap: 'queue', expireAfter: '10m' });
    await enqueue('x'.repeat(30));
    const running = await claim();
    await rig.finish(running, { kind: 'handed-over', heartbeatTimeout: undefined });
    await rig.pass('9m');
    await enqueue('y');
    await rig.pass('1m');
    await rig.finish(running);
    expect(await rig.work()).toEqual(['y1']);
    expect((await rig.runs('a')).slice(1, -1)).toMatchObject(Array(29).fill(expired));
  });

  it('leaves the limit in force for the runs that stay', async () => {
    const { rig, enqueue } = await limited({ rate: byShop('1/h'), expireAfter: '45m' });
    await enqueue('xx');
    await rig.work();
    await rig.pass('30m');
    await enqueue('x');
    await rig.pass('20m');
    expect(await rig.work()).toEqual([]);
    await rig.pass('11m');
    expect(await rig.work()).toEqual(['x3']);
  });

  it('keeps a worker from starting such a run before a scheduler has seen it', async () => {
    const { rig, enqueue, start, runOf } = await limited({ expireAfter: '10m' });
    await enqueue('x');
    rig.now += 600_000;
    expect(await start()).toEqual([]);
    await rig.fire();
    expect(await runOf('x1')).toMatchObject(expired);
  });

  it("counts from a timer's or a retry's time, and afresh after a person's retry", async () => {
    const { rig } = await limited({ expireAfter: '1m', retry: { delays: ['1h', '1h'] } });
    const { id } = await rig.send('timer', 'a', { key: 'k', in: '1h' });
    for (const _ of upTo(2)) {
      await rig.pass('3630s');
      expect(await rig.work(failed)).toEqual(['k']);
    }
    await rig.pass('61m');
    expect(await rig.run(id)).toMatchObject({ ...expired, attempt: 2, error: expect.stringContaining('boom') });
    await rig.send('retry-run', undefined, { runId: id });
    expect(await rig.work()).toEqual(['k']);
  });

  it.each([{}, { fairBy: 'input.shop' }])(
    'holds for waiting runs when it is added or removed, with %j',
    async (keys) => {
      const { rig, enqueue } = await limited(keys);
      await enqueue('x');
      await rig.pass('5m');
      await enqueue('y');
      await rig.add('a', { ...keys, expireAfter: '2m' });
      await rig.fire();
      await rig.add('a', keys);
      await rig.pass('1h');
      expect(await rig.states('a')).toEqual(['failed', 'queued']);
    },
  );

  it('does not start what has grown old while its job was stopped', async () => {
    const { rig, enqueue, runOf } = await limited({ expireAfter: '1m', concurrency: byShop(1) });
    await enqueue('x');
    await rig.send('stop', 'a');
    await rig.pass('1s');
    await rig.pass('1h');
    await rig.send('start', 'a');
    expect(await rig.work()).toEqual([]);
    await rig.fire();
    expect(await runOf('x1')).toMatchObject(expired);
  });
});

describe.each([{ rate: '1/10s' }, { rate: byShop('1/10s') }, { concurrency: 1 }, { concurrency: 1, fairBy: 'key' }])(
  'under %j, startWithin',
  (limit) => {
    it('is not tripped by a backlog that drains, but is once no worker comes', async () => {
      const { rig, pass, titles } = await watched({ ...limit, startWithin: '30s' });
      const { enqueue, claim } = stepsOf(rig);
      await enqueue('x'.repeat(12));
      for (const _ of upTo(6)) {
        const running = await claim();
        expect(running).toHaveLength(1);
        await pass('11s');
        await watchQueues(rig.runtime);
        await rig.finish(running);
      }
      await pass('6s');
      expect(await titles()).toEqual([]);
      await pass('30s');
      await watchQueues(rig.runtime);
      await pass('6s');
      expect(await titles()).toEqual(['a has been queued too long']);
    });
  },
);

it('alerts when a job of higher priority takes all the room of its group', async () => {
  const concurrency = { limit: 1, group: 'erp' };
  const { rig, pass, titles } = await watched({ concurrency, startWithin: '30s' });
  await rig.add('b', { concurrency, priority: 5 });
  const { enqueue, claim } = stepsOf(rig);
  await enqueue('x');
  await enqueue('yyyy', 'b');
  for (const _ of upTo(3)) {
    const running = await claim();
    await pass('20s');
    await claim();
    await watchQueues(rig.runtime);
    await rig.finish(running);
  }
  await pass('6s');
  expect(await titles()).toEqual(['a has been queued too long']);
});

it("gives a shop its turns while a thousand lanes wait for another shop's place", async () => {
  const { rig } = await limited({ concurrency: { limit: 1, by: 'input.shop' }, fairBy: 'input.user' });
  const run = (shop: string, user: number, key: number) => ({
    type: 'run',
    job: 'a',
    data: { key: `${shop}${key}`, input: { shop, user } },
  });
  await rig.sendAll(upTo(1000).map((user) => run('x', user, user)));
  await rig.sendAll(upTo(50).map((key) => run('y', 0, key)));
  const keys: string[] = [];
  for (const _ of upTo(30)) {
    const claims = await rig.claim(10);
    await rig.finish(claims);
    keys.push(...claims.map(({ run: { runKey } }) => runKey));
    rig.now += 10;
  }
  expect(keys.filter((key) => key.startsWith('y')).length).toBeGreaterThan(20);
});

it('alerts when a target does nothing but ask for pauses', async () => {
  const { rig, pass, titles } = await watched({ rate: '10/s', startWithin: '30s' });
  const { enqueue, claim } = stepsOf(rig);
  await enqueue('x');
  for (const _ of upTo(3)) {
    await rig.finish(await claim(), { ...failed, retryAfter: 20_000, isRepeatable: true });
    await claim();
    await watchQueues(rig.runtime);
    await pass('20s');
  }
  expect(await titles()).toEqual(['a has been queued too long']);
});

it('counts one backlog for a queue and handler, whether or not its jobs have keys', async () => {
  const { rig, enqueue } = await limited({ fairBy: 'input.shop' });
  await rig.add('b');
  await enqueue('xy');
  await enqueue('z', 'b');
  expect(await readBacklogs(rig.runtime.store)).toMatchObject([{ queue: 'default', handler: 'work', waiting: 3 }]);
});
