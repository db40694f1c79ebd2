import { describe, expect, it } from 'vitest';
import type { Outcome } from '../../../shared/core/runs/finish.js';
import { checkBreakers } from '../../../shared/features/alerts/checks/breakers.js';
import { runCheck } from '../../../shared/features/alerts/conditions.js';
import { watchQueues } from '../../../shared/features/alerts/watch-queues.js';
import { byShop, keysOf, limited, stepsOf } from '../../support/limited.js';
import { upTo } from '../../support/notifying.js';
import { failed, failedForGood, succeeded, unknown } from '../../support/rig.js';
import { watched } from '../../support/watched.js';

const guarded = { breaker: { failures: 2, openFor: '30s' }, retry: { delays: [] } };

/** The job `a`, whose breaker has just been opened by two runs of the shop `f`. */
async function opened(more: object = {}) {
  const steps = await limited({ ...guarded, ...more });
  await steps.enqueue('ff');
  await steps.rig.work(failed);
  return steps;
}

describe('a breaker', () => {
  it.each<[string, Outcome[], string]>([
    ['failures in a row', [failed, failed], 'open'],
    ['unknown outcomes', [unknown, unknown], 'open'],
    ['fewer failures than it allows', [failed], 'closed'],
    ['failures with a success between', [failed, succeeded(), failed], 'closed'],
    ['bad orders, which cannot be retried', Array(8).fill(failedForGood), 'closed'],
  ])('after %s', async (_what, outcomes, state) => {
    const { rig, enqueue, use } = await limited(guarded);
    for (const outcome of outcomes) await enqueue('x').then(() => rig.work(outcome));
    expect((await use()).breaker).toMatchObject({ state });
    await enqueue('y');
    expect(await rig.work()).toEqual(state === 'open' ? [] : ['y1']);
  });

  it('is not opened by a worker that dies', async () => {
    const { rig, enqueue, start, use } = await limited(guarded);
    await enqueue('xxxxx');
    await start();
    await rig.pass('31s');
    expect(await rig.states('a')).toEqual(Array(5).fill('failed'));
    expect((await use()).breaker).toMatchObject({ state: 'closed', cause: null });
  });
});

describe.each([
  ['a job', {}],
  ['a job with keys', { concurrency: byShop(5) }],
])('the open breaker of %s', (_what, more) => {
  it('parks its runs, lets one probe after openFor, and closes when that succeeds', async () => {
    const { rig, enqueue, claim, start, use, runOf, why } = await opened(more);
    const until = rig.in('30s');
    await enqueue('xxx');
    await rig.pass('29s');
    expect(await start()).toEqual([]);
    expect(await runOf('x3')).toMatchObject({
      reasonCode: 'breaker',
      reason: expect.stringMatching(`${until} \\(boom\\)\\. 2 runs`),
    });
    expect(await why()).toContain(`open until ${until} (boom); "belfry job reset a"`);
    await rig.pass('1s');
    const probe = await claim();
    await rig.pass('10s');
    expect([probe.length, await start(), (await use()).breaker?.state]).toEqual([1, [], 'half-open']);
    await rig.finish(probe);
    expect(await start()).toEqual(['x2', 'x3']);
  });

  it.each(['xxx', 'xyz'])(
    'probes with each of the runs %s in turn, and spends none of their retries',
    async (shops) => {
      const { rig, enqueue } = await opened(more);
      await enqueue(shops);
      const probes: string[] = [];
      for (const _ of upTo(6)) {
        await rig.pass('6m');
        probes.push(...(await rig.work(failed)));
      }
      expect([probes.length, new Set(probes.slice(0, 3)).size]).toEqual([6, 3]);
      await rig.pass('6m');
      await rig.work();
      expect(await rig.states('a')).toEqual(['failed', 'failed', 'succeeded', 'succeeded', 'succeeded']);
    },
  );

  it('sends another probe when the worker of the first dies', async () => {
    const { rig, enqueue, start } = await opened(more);
    await enqueue('xxx');
    for (const _ of upTo(2)) {
      await rig.pass('31s');
      expect(await start()).toHaveLength(1);
    }
  });

  it('is closed by reset', async () => {
    const { rig, enqueue, start, use } = await opened(more);
    await enqueue('xy');
    await start();
    expect(await rig.send('reset', 'a')).toMatchObject({ changed: true });
    expect([await start(), (await use()).breaker?.cause]).toEqual([['x1', 'y1'], null]);
    expect(await rig.send('reset', 'a')).toMatchObject({ changed: false });
  });

  it('stays open through a restart, a change of its limits, and a stop and start', async () => {
    const before = await opened(more);
    await before.enqueue('x');
    const { rig, start } = await before.restart();
    await rig.add('a', { ...guarded, ...more, rate: '9/s' });
    for (const command of ['stop', 'start']) await rig.send(command, 'a').then(() => rig.fire());
    expect(await start()).toEqual([]);
    await rig.pass('30s');
    expect(await start()).toEqual(['x1']);
  });

  it('is closed by a change to the job, which may be the cure', async () => {
    const { rig, enqueue, start } = await opened(more);
    await enqueue('xy');
    await start();
    await rig.add('a', { ...guarded, ...more, params: { url: 'mended' } });
    expect(await start()).toEqual(['x1', 'y1']);
  });

  it('lets runs expire, counting from when they were due and not from their probe', async () => {
    const { rig, enqueue, runOf } = await opened({ ...more, expireAfter: '1m' });
    await enqueue('x');
    await rig.pass('40s');
    expect(await rig.work(failed)).toEqual(['x1']);
    await rig.pass('20s');
    expect(await runOf('x1')).toMatchObject({ reasonCode: 'expired', error: expect.stringContaining('boom') });
  });
});

it('spares the retries of attempts that end after it has opened, and is not closed by their success', async () => {
  const { rig, enqueue, claim, use } = await limited(guarded);
  await enqueue('xxxx');
  const running = await claim();
  await rig.finish(running.slice(0, 3), failed);
  await rig.finish(running[3]);
  expect(await rig.states('a')).toEqual(['failed', 'failed', 'queued', 'succeeded']);
  expect((await use()).breaker).toMatchObject({ state: 'open' });
});

it.each([
  ['confirm', 'unconfirmed'],
  ['fail', 'failed'],
  ['retry', 'queued'],
])('with onUnknown: %s, a probe whose outcome is unknown is %s', async (onUnknown, state) => {
  const { rig, enqueue, runOf } = await opened({ onUnknown });
  await rig.add('a', { ...guarded, onUnknown, retry: { delays: ['1s'] } });
  await enqueue('x');
  await rig.pass('30s');
  await rig.work(unknown);
  expect(await runOf('x1')).toMatchObject({ state, attempt: 1 });
});

it('keeps the other limits when it closes', async () => {
  const { rig, enqueue, claim, start } = await opened({ rate: '5/h' });
  await enqueue('xxxxx');
  await rig.pass('30s');
  const probe = await claim();
  expect(keysOf(probe)).toEqual(['x1']);
  await rig.finish(probe);
  expect(await start()).toEqual(['x2', 'x3']);
});

it('refuses to reset a job that has no breaker', async () => {
  const { rig } = await limited({});
  await expect(rig.send('reset', 'a')).rejects.toThrow('has no breaker');
});

it('alerts once for an outage, however late its runs are, and once when it is over', async () => {
  const { rig, pass, titles, lastText } = await watched({ ...guarded, retry: { delays: ['1s'] }, startWithin: '1m' });
  const look = async () => {
    await runCheck(rig.runtime, 'breaker', checkBreakers);
    await watchQueues(rig.runtime);
    await pass('6s');
  };
  await stepsOf(rig).enqueue('xxxx');
  for (const round of upTo(6)) {
    await rig.work({ ...failed, error: `HTTP 503, request ${round}` });
    await look();
    await pass('40s');
  }
  expect(await titles()).toEqual(['a is paused by its breaker']);
  expect(await lastText()).toMatch(/HTTP 503.*belfry job reset a/);
  await rig.work();
  await look();
  await pass('10m');
  expect((await titles()).slice(1)).toEqual([expect.stringContaining('its breaker has closed')]);
});

it('tells of no recovery from an earlier failure while it is open', async () => {
  const { rig, pass, titles } = await watched({ ...guarded, retry: { delays: ['1s'] } });
  const { enqueue } = stepsOf(rig);
  await enqueue('x').then(() => rig.work(failedForGood));
  await pass('3s');
  for (const outcome of [succeeded(), failed, failed]) await enqueue('x').then(() => rig.work(outcome));
  await pass('20s');
  expect(await titles()).toEqual(['a failed']);
});

it('does not repeat a probe of unknown outcome in a job that has no retries', async () => {
  const { rig, enqueue, runOf } = await opened();
  await enqueue('x');
  await rig.pass('30s');
  await rig.work(unknown);
  expect(await runOf('x1')).toMatchObject({ state: 'failed', attempt: 1 });
});
