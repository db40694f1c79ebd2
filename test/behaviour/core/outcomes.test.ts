import { describe, expect, it } from 'vitest';
import type { Outcome } from '../../../shared/core/runs/finish.js';
import { renewLeases } from '../../../shared/core/runs/leases.js';
import { failed, failedForGood, Rig, succeeded, unknown } from '../../support/rig.js';

async function withOneRunning(definition: object = {}) {
  const rig = await Rig.open();
  await rig.add('a', definition);
  const { id } = await rig.send('run', 'a', { key: 'k' });
  const result = (data: object) => rig.try('result', undefined, { runId: id, ...data });
  return { rig, id, result, running: await rig.claim() };
}

describe('retries', () => {
  it('makes four attempts for three delays, each no earlier than its time', async () => {
    const { rig, id, running } = await withOneRunning();
    await rig.finish(running, failed);
    for (const wait of ['9999ms', '59s999ms', '4m59s999ms']) {
      await rig.pass(wait);
      expect(await rig.claim()).toEqual([]);
      await rig.pass('1ms');
      expect(await rig.work(failed)).toEqual(['k']);
    }
    const attempts = [1, 2, 3, 4].map((attempt) => ({ attempt, outcome: 'failed', error: 'boom', worker: 'rig' }));
    expect(await rig.run(id)).toMatchObject({ state: 'failed', attempts });
  });

  it('waits out Retry-After', async () => {
    const { rig, id, running } = await withOneRunning();
    await rig.finish(running, { kind: 'failed', error: '429', retryAfter: 120_000 });
    expect(await rig.run(id)).toMatchObject({ state: 'retrying', dueAt: rig.in('2m') });
  });

  it("stops at a permanent error, and a person's retry brings a fresh budget", async () => {
    const { rig, id, running } = await withOneRunning({ retry: { delays: ['0s'] } });
    await rig.finish(running, failed);
    await rig.fire();
    await rig.work(failedForGood);
    await rig.send('retry-run', undefined, { runId: id });
    await rig.finish(await rig.claim(), failed);
    expect(await rig.run(id)).toMatchObject({ state: 'queued', attempt: 3 });
    await rig.fire();
    await rig.work();
    expect((await rig.try('retry-run', undefined, { runId: id })).error?.code).toBe('conflict');
  });

  it('suspends after failures in a row, until start', async () => {
    const rig = await Rig.open();
    await rig.add('a', { suspendAfter: 2 });
    const states = [];
    for (const outcome of [failedForGood, succeeded(), failedForGood, failedForGood]) {
      await rig.send('run', 'a');
      await rig.work(outcome);
      states.push((await rig.job('a')).state);
    }
    expect(states).toEqual(['active', 'active', 'active', 'suspended']);
    await rig.send('run', 'a', { key: 'waits' });
    expect(await rig.work()).toEqual([]);
    await rig.send('start', 'a');
    await rig.fire();
    expect(await rig.work(failedForGood)).toEqual(['waits']);
    expect((await rig.job('a')).state).toBe('active');
  });

  it.each([1, 2])('counts a run of %i shards as one failure, however often a person retries it', async (shards) => {
    const rig = await Rig.open();
    await rig.add('a', { suspendAfter: 2, shards });
    const { id } = await rig.send('run', 'a', { key: 'first' });
    await rig.work(failedForGood);
    for (let round = 0; round < 3; round++) {
      await rig.send('retry-run', undefined, { runId: id });
      expect(await rig.work(failedForGood)).toEqual(['first']);
    }
    expect((await rig.job('a')).state).toBe('active');
    await rig.send('run', 'a');
    await rig.work(failedForGood);
    expect((await rig.job('a')).state).toBe('suspended');
  });

  it('takes nothing off the failures in a row for a retry of a run from before them', async () => {
    const rig = await Rig.open();
    await rig.add('a', { suspendAfter: 2 });
    const runTo = async (outcome: Outcome) => {
      const { id } = await rig.send('run', 'a');
      await rig.work(outcome);
      await rig.pass('1s');
      return id;
    };
    const runId = await runTo(failedForGood);
    for (const outcome of [succeeded(), failedForGood]) await runTo(outcome);
    for (const type of ['retry-run', 'cancel-run'] as const) await rig.send(type, undefined, { runId });
    await runTo(failedForGood);
    expect((await rig.job('a')).state).toBe('suspended');
  });
});

describe('leases', () => {
  it("passes a silent worker's run on, and refuses the stale attempt's result", async () => {
    const { rig, id, running, result } = await withOneRunning();
    await rig.pass('30s');
    await rig.pass('10s');
    const second = await rig.claim();
    expect(await rig.finish(running, succeeded('stale'))).toEqual([false]);
    expect((await result({ attempt: 1, outcome: 'succeeded' })).error?.code).toBe('conflict');
    expect((await renewLeases(rig.runtime, [{ runId: Number(id), attempt: 1 }])).size).toBe(1);
    expect(await rig.finish(second, succeeded('fresh'))).toEqual([true]);
    expect(await rig.run(id)).toMatchObject({
      output: 'fresh',
      attempts: [{ outcome: 'unknown' }, { outcome: 'succeeded' }],
    });
  });

  it('leaves a run alone while its lease is renewed', async () => {
    const { rig, id } = await withOneRunning();
    await rig.pass('29s');
    await renewLeases(rig.runtime, [{ runId: Number(id), attempt: 1 }]);
    await rig.pass('29s');
    expect(await rig.states('a')).toEqual(['running']);
  });

  it('takes a late success in place of a retry that has not started', async () => {
    const { rig, id, running } = await withOneRunning();
    await rig.pass('30s');
    await rig.pass('10s');
    expect(await rig.finish(running)).toEqual([true]);
    expect(await rig.claim()).toEqual([]);
    expect(await rig.run(id)).toMatchObject({ state: 'succeeded', error: null, attempts: [{ outcome: 'succeeded' }] });
  });

  it('stores an outcome once, though the worker sends it again after a lost answer', async () => {
    const { rig, id, running } = await withOneRunning();
    for (const outcome of [unknown, unknown, failed, failed]) await rig.finish(running, outcome);
    expect(await rig.run(id)).toMatchObject({
      state: 'retrying',
      dueAt: rig.in('10s'),
      attempts: [{ outcome: 'failed' }],
    });
  });
});

describe('unknown outcomes', () => {
  it('fail at once under onUnknown: fail', async () => {
    const { rig, running } = await withOneRunning({ onUnknown: 'fail' });
    await rig.finish(running, unknown);
    expect(await rig.states('a')).toEqual(['failed']);
  });

  it.each([
    [{ outcome: 'succeeded', attempt: 1 }, 'succeeded'],
    [{ outcome: 'failed' }, 'retrying'],
    [{ outcome: 'failed', permanent: true }, 'failed'],
    [{ outcome: 'running' }, 'unconfirmed'],
  ])('wait under onUnknown: confirm until told %o', async (told, state) => {
    const { rig, running, result } = await withOneRunning({ onUnknown: 'confirm' });
    await rig.finish(running, unknown);
    await rig.pass('100d');
    expect(await rig.claim()).toEqual([]);
    expect((await result(told)).result).toMatchObject({ state });
  });
});

describe('hand-over', () => {
  const handedOver = (heartbeatTimeout?: number) => ({ kind: 'handed-over', heartbeatTimeout }) as const;

  it('outlasts the lease, and ends with the result', async () => {
    const { rig, id, running, result } = await withOneRunning();
    await rig.finish(running, handedOver());
    await renewLeases(rig.runtime, [{ runId: Number(id), attempt: 1 }]);
    await rig.pass('59m');
    expect((await result({ outcome: 'succeeded' })).error?.issues[0]?.field).toBe('data.attempt');
    await result({ attempt: 1, outcome: 'succeeded', output: { rows: 3 } });
    expect(await rig.run(id)).toMatchObject({ state: 'succeeded', attempt: 1, output: { rows: 3 } });
  });

  it('takes a result that comes before the hand-over is stored', async () => {
    const { rig, running, result } = await withOneRunning();
    await result({ attempt: 1, outcome: 'succeeded' });
    expect(await rig.finish(running, handedOver())).toEqual([false]);
    expect(await rig.states('a')).toEqual(['succeeded']);
  });

  it('takes a result that comes after the timeout', async () => {
    const { rig, id, running, result } = await withOneRunning({ retry: { delays: [] } });
    await rig.finish(running, handedOver());
    await rig.pass('1h');
    expect(await rig.run(id)).toMatchObject({ state: 'failed', error: 'No result came before the timeout' });
    await result({ attempt: 1, outcome: 'succeeded' });
    expect(await rig.states('a')).toEqual(['succeeded']);
  });

  it('lives on heartbeats, and ends when they stop', async () => {
    const { rig, id, running, result } = await withOneRunning();
    await rig.finish(running, handedOver(10_000));
    for (let beats = 0; beats < 3; beats++) {
      await rig.pass('9s');
      expect((await result({ attempt: 1, outcome: 'running' })).result).toMatchObject({ state: 'running' });
    }
    await rig.pass('10s');
    expect(await rig.run(id)).toMatchObject({ state: 'retrying', error: expect.stringContaining('No heartbeat') });
  });
});

describe('spawns', () => {
  const spawning = (job: string, ...keys: string[]) =>
    ({
      kind: 'succeeded',
      output: null,
      spawns: keys.map((runKey) => ({ job, source: 'spawn', runKey, input: '1' }) as const),
    }) as const;

  it('make one run a key, free of the overlap rule, with their parent on record', async () => {
    const { rig, id, running } = await withOneRunning();
    await rig.add('child', { overlap: 'queue' });
    await rig.finish(running, spawning('child', 'x', 'y', 'x'));
    expect(await rig.claim()).toHaveLength(2);
    expect(await rig.runs('child')).toMatchObject([{ key: 'x', parentId: id, input: 1 }, { key: 'y' }]);
  });

  it('of a job that does not exist fail the parent for good', async () => {
    const { rig, id, running } = await withOneRunning();
    await rig.finish(running, spawning('nobody', 'x'));
    expect(await rig.run(id)).toMatchObject({ state: 'failed', error: expect.stringContaining('"nobody"') });
  });
});
