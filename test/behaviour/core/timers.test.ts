import { expect, it } from 'vitest';
import { Rig } from '../../support/rig.js';

async function open(definition = {}): Promise<Rig> {
  const rig = await Rig.open();
  await rig.add('a', definition);
  return rig;
}

it('moves a timer while it is scheduled, and keeps its input', async () => {
  const rig = await open();
  await rig.send('timer', 'a', { key: 'k', in: '1m', input: { order: 9007199254740993n } });
  expect(await rig.send('timer', 'a', { key: 'k', at: rig.in('1h') })).toMatchObject({ changed: true });
  await rig.pass('59m');
  expect(await rig.work()).toEqual([]);
  await rig.pass('1m');
  expect(await rig.work()).toEqual(['k']);
  expect(await rig.runs('a')).toMatchObject([{ source: 'timer', input: { order: 9007199254740993n } }]);
  expect(await rig.send('timer', 'a', { key: 'k', in: '1s' })).toMatchObject({
    changed: false,
    note: expect.stringContaining('already succeeded'),
  });
});

it('counts `in` from when the command was sent, and is not moved back by a replay', async () => {
  const rig = await open();
  const set = (duration: string) =>
    rig.message('commands', { type: 'timer', job: 'a', data: { key: 'k', in: duration } });
  const first = set('10m');
  rig.now += 1000;
  const [second, due] = [set('30m'), rig.in('30m')];
  rig.now += 60_000;
  await rig.consume(first, second);
  await rig.consume(first);
  expect(await rig.runs('a')).toMatchObject([{ dueAt: due }]);
});

it('lets a cancel win until the claim, also when it comes first', async () => {
  const rig = await open({ shards: 2 });
  expect((await rig.send('cancel-timer', 'a', { key: 'early' })).note).toContain('No timer had this key');
  for (const key of ['early', 'claimed']) await rig.send('timer', 'a', { key, in: '0s' });
  await rig.fire();
  const claimed = await rig.claim(1);
  await rig.send('timer', 'a', { key: 'queued', in: '0s' });
  await rig.fire();
  expect(await rig.send('cancel-timer', 'a', { key: 'queued' })).toMatchObject({ changed: true, state: 'cancelled' });
  expect(await rig.send('cancel-timer', 'a', { key: 'claimed' })).toMatchObject({
    changed: false,
    note: expect.stringContaining('too late'),
  });
  await rig.finish(claimed);
  expect(await rig.work()).toEqual(['claimed']);
});

it('compares keys byte for byte, and reads a number as its digits', async () => {
  const rig = await open();
  const keys = ['aB', 'Ab', 'k', 'k ', 'é', 'e', "'; --?", '订单😀', 123, '123', 9007199254740993n, 9007199254740992n];
  await rig.sendAll(keys.map((key) => ({ type: 'timer', job: 'a', data: { key, in: '0s' } })));
  await rig.fire();
  expect((await rig.work()).sort()).toEqual([...new Set(keys.map(String))].sort());
});

it('keeps the timers of a stopped job for its start', async () => {
  const rig = await open({ misfire: 'skip' });
  await rig.sendAll(Array.from({ length: 2100 }, (_, key) => ({ type: 'timer', job: 'a', data: { key, in: '1s' } })));
  await rig.send('stop', 'a');
  await rig.pass('1d');
  expect(await rig.claim()).toEqual([]);
  await rig.send('start', 'a');
  await rig.sweep();
  await rig.fire();
  expect(new Set(await rig.work()).size).toBe(2100);
});

it('claims by priority and then by age, across handlers, and only the handlers asked for', async () => {
  const rig = await Rig.open();
  await rig.add('low');
  await rig.add('high', { priority: 5, handler: 'other' });
  await rig.add('foreign', { priority: 9, handler: 'absent' });
  const timers = [
    ['low', '2s'],
    ['low', '1s'],
    ['high', '3s'],
    ['foreign', '1s'],
  ];
  for (const [job, wait] of timers) await rig.send('timer', job, { key: `${job} ${wait}`, in: wait });
  await rig.pass('3s');
  const order = [];
  for (const _ of timers) order.push(...(await rig.claim(1, ['default/work', 'default/other'])));
  expect(order.map(({ run }) => run.runKey)).toEqual(['high 3s', 'low 1s', 'low 2s']);
});
