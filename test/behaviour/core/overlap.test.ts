import { expect, it } from 'vitest';
import { fireDueRuns } from '../../../shared/core/runs/fire.js';
import { failed, Rig } from '../../support/rig.js';

const second = (number: number) => `2027-03-01T00:00:0${number}.000Z`;

/** A job due every second, whose first slot has been claimed. */
async function withOneRunning(definition: object) {
  const rig = await Rig.open();
  await rig.add('a', { trigger: { cron: '* * * * * *', timezone: 'UTC' }, ...definition });
  await rig.pass('500ms');
  return { rig, running: await rig.claim() };
}

it('skip drops slots and names the run in the way, but a manual run and a timer wait their turn', async () => {
  const { rig, running } = await withOneRunning({});
  await rig.send('run', 'a', { key: 'by hand' });
  await rig.send('timer', 'a', { key: 'timer', in: '100ms' });
  await rig.pass('1s');
  await rig.pass('1s');
  expect(await rig.claim()).toEqual([]);
  const reason = `overlap: run ${running[0]?.run.id} (slot ${second(1)}) had not finished.`;
  expect(await rig.runs('a', { state: 'skipped' })).toMatchObject([
    { key: second(2), reason },
    { key: second(3), reason },
  ]);
  await rig.finish(running);
  const next = await rig.claim();
  expect(next.map(({ run }) => run.runKey)).toEqual(['by hand']);
  await rig.finish(next);
  expect(await rig.work()).toEqual(['timer']);
});

it('skip drops a slot that waited for a run which then turned out long', async () => {
  const rig = await Rig.open();
  await rig.add('a', { trigger: { cron: '* * * * * *', timezone: 'UTC' } });
  await rig.pass('3500ms');
  const running = await rig.claim();
  rig.now += 2500;
  await rig.finish(running);
  expect(await rig.states('a')).toEqual(['succeeded', 'skipped', 'skipped', 'queued']);
});

it('skip leaves no pile of stale slots for a worker that comes back', async () => {
  const rig = await Rig.open();
  await rig.add('a', { trigger: { every: '20s' } });
  for (let slots = 0; slots < 12; slots++) await rig.pass('20s');
  expect(await rig.work()).toHaveLength(1);
});

it('queue runs every slot, one at a time and in order', async () => {
  const { rig, running } = await withOneRunning({ overlap: 'queue' });
  await rig.pass('1s');
  await rig.pass('1s');
  expect(await rig.claim()).toEqual([]);
  await rig.finish(running);
  expect(await rig.work()).toEqual([second(2), second(3)]);
});

it('replace cancels the older run and refuses its result', async () => {
  const { rig, running } = await withOneRunning({ overlap: 'replace' });
  await rig.pass('2s');
  expect(await rig.finish(running)).toEqual([false]);
  expect(await rig.work()).toEqual([second(3)]);
  const replaced = { state: 'cancelled', reason: expect.stringMatching(/^replaced: run \d+/) };
  expect(await rig.runs('a')).toMatchObject([replaced, replaced, { state: 'succeeded' }]);
});

it('replace takes all the shards of a key along, though they came due in two batches', async () => {
  const rig = await Rig.open();
  await rig.add('a', { overlap: 'replace', shards: 2 });
  await rig.add('filler', { shards: 999, stopped: true });
  await rig.send('timer', 'filler', { key: 'k', in: '1s' });
  await rig.send('timer', 'a', { key: 'timer', in: '2s' });
  rig.now += 3000;
  await rig.send('run', 'a');
  await fireDueRuns(rig.runtime);
  await rig.claim();
  await rig.fire();
  expect(await rig.work()).toEqual(['timer', 'timer']);
});

it('allow lets runs go side by side', async () => {
  const { rig } = await withOneRunning({ overlap: 'allow' });
  await rig.pass('2s');
  expect(await rig.claim()).toHaveLength(2);
});

it('a key keeps the job through its retries, until its last shard ends', async () => {
  const { rig, running } = await withOneRunning({ overlap: 'queue', shards: 3, retry: { delays: ['1500ms'] } });
  expect(running.map(({ run }) => run.shard)).toEqual([0, 1, 2]);
  await rig.finish(running.slice(0, 2));
  await rig.finish(running.slice(2), failed);
  await rig.pass('1s');
  expect(await rig.claim()).toEqual([]);
  await rig.pass('500ms');
  expect(await rig.work()).toEqual([second(1), second(2), second(2), second(2)]);
});

it('a run under way holds the job as soon as overlap is forbidden, and waiters go as soon as it is allowed', async () => {
  const rig = await Rig.open();
  await rig.add('a');
  for (const key of 'xyz') await rig.send('run', 'a', { key });
  await rig.claim(1);
  await rig.add('a', { overlap: 'queue' });
  await rig.fire();
  expect(await rig.claim()).toEqual([]);
  await rig.add('a', { overlap: 'allow' });
  await rig.fire();
  expect(await rig.claim()).toHaveLength(2);
});

it('a run that outlives its deleted job holds the job that is added in its place', async () => {
  const { rig, running } = await withOneRunning({ overlap: 'allow' });
  await rig.send('delete', 'a');
  await rig.add('a', { overlap: 'queue' });
  await rig.send('run', 'a', { key: 'next' });
  expect(await rig.claim()).toEqual([]);
  await rig.finish(running);
  expect(await rig.work()).toEqual(['next']);
});

it('waiters go on after the holder is cancelled, and after it ends during a stop', async () => {
  const rig = await Rig.open();
  await rig.add('a', { overlap: 'queue' });
  const { id } = await rig.send('run', 'a', { key: 'x' });
  for (const key of 'yz') await rig.send('run', 'a', { key });
  await rig.send('cancel-run', undefined, { runId: id });
  const running = await rig.claim();
  await rig.send('stop', 'a');
  await rig.fire();
  await rig.finish(running);
  await rig.send('start', 'a');
  await rig.fire();
  expect(await rig.work()).toEqual(['z']);
});

it('queue keeps its order across stop and start', async () => {
  const rig = await Rig.open();
  await rig.add('a', { overlap: 'queue' });
  for (const key of ['first', 'second']) await rig.send('run', 'a', { key });
  const running = await rig.claim();
  await rig.send('stop', 'a');
  await rig.finish(running);
  await rig.pass('1s');
  await rig.send('run', 'a', { key: 'third' });
  await rig.send('start', 'a');
  await rig.fire();
  expect(await rig.work()).toEqual(['second', 'third']);
});
