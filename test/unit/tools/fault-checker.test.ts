import { expect, it } from 'vitest';
import { judge, rollingKind } from '../../faults/checker.js';
import { emptyRecord, type Observed } from '../../faults/record.js';
import { sharesOf, tooLittleIn } from '../../faults/shares.js';

/** One timer, acknowledged, run once and succeeded. No clock job was ever active. */
function healthy(): Observed {
  const record = { ...emptyRecord(), clocks: { from: 1, to: 0 }, acknowledged: new Map([['timer', new Set(['a'])]]) };
  call(record, {}, 1000, 2000);
  record.runs.push({ id: '1', job: 'timer', key: 'a', state: 'succeeded', attempt: 1, output: { attempt: 1 } });
  return record;
}

function call({ ledger }: Observed, changes: object, from: number, to: number): void {
  const entry = {
    worker: 'w',
    id: '1',
    job: 'timer',
    name: 'a',
    shard: 0,
    attempt: 1,
    idempotencyKey: 'k',
    plannedAt: 1000,
    ...changes,
  };
  ledger.push({ ...entry, event: 'start', at: from }, { ...entry, event: 'done', at: to });
}

function again(record: Observed, from: number, fault?: object): void {
  call(record, { attempt: 2, worker: 'v' }, from, from + 1000);
  const first = {
    attempt: 1,
    worker: 'w',
    outcome: 'unknown',
    startedAt: new Date(1000).toISOString(),
    finishedAt: new Date(from).toISOString(),
  };
  Object.assign(record.runs[0], { attempt: 2, output: { attempt: 2 }, attempts: [first] });
  if (fault) record.faults.push({ kind: 'cut', from: 1200, to: 1300, interrupts: ['w'], ...fault });
}

/** The first attempt's handler notes its start only when its process wakes, beside the second attempt. */
function startedOnWaking(record: Observed, stoppedAt: number): void {
  again(record, 3000, { kind: 'SIGSTOP', halts: 'w', from: stoppedAt, to: 3500 });
  for (const entry of record.ledger.slice(0, 2)) entry.at += 2500;
}

function limited(record: Observed, starts: number[]): void {
  for (const at of starts) {
    call(record, { id: String(at), job: 'limited', name: `${at}a` }, at, at + 100);
    record.runs.push({ ...record.runs[0], id: String(at), job: 'limited' });
  }
}

/** The handler ends at 2000, and its outcome is stored just before the slot. */
function skippedBehind(record: Observed, slot: number): void {
  call(record, { id: '2', job: 'serial' }, 1000, 2000);
  record.runs.push(
    { ...record.runs[0], id: '2', job: 'serial', finishedAt: new Date(slot - 30).toISOString() },
    { id: '3', job: 'serial', key: 'b', state: 'skipped', scheduledFor: new Date(slot).toISOString() },
  );
}

const found = (record: Observed) =>
  Object.entries(judge(record).violations).flatMap(([name, { length }]) => (length > 0 ? name : []));

it.each<[string, (record: Observed) => unknown, string[]]>([
  ['nothing amiss', () => {}, []],
  ['a repeat that a fault explains', (record) => again(record, 3000, {}), []],
  ['a timer that never ran', ({ acknowledged }) => acknowledged.get('timer')?.add('b'), ['lost']],
  ['a slot that never ran', (record) => Object.assign(record.clocks, { from: 1000, to: 1000 }), ['lost']],
  ['a key with two runs', (record) => call(record, { id: '2' }, 3000, 4000), ['duplicate runs']],
  ['an attempt made twice', (record) => call(record, { worker: 'v' }, 3000, 4000), ['duplicate runs']],
  [
    "a robot's message twice",
    ({ received }) => received.push(...Array(2).fill({ channel: 'robot', name: 'a' })),
    ['duplicate runs'],
  ],
  ['two runs of one shop at once', (record) => limited(record, [3000, 3050]), ['overlapping attempts']],
  ['four starts in a second', (record) => limited(record, [3000, 3300, 3600, 3900]), ['starts over a rate']],
  ['three starts in a second', (record) => limited(record, [3000, 3300, 3600, 4000]), []],
  ['two attempts at once', (record) => again(record, 1500, {}), ['overlapping attempts']],
  [
    "a repeat after another worker's fault",
    (record) => again(record, 3000, { interrupts: ['v'] }),
    ['unexplained attempts'],
  ],
  [
    'an attempt that began after it was given up',
    (record) => {
      again(record, 3000, {});
      for (const entry of record.ledger.slice(0, 2)) entry.at += 4000;
    },
    ['forbidden starts and results'],
  ],
  ['a start that a stop cut short', (record) => startedOnWaking(record, 1020), []],
  [
    'a start on waking, of an attempt that was taken during the stop',
    (record) => startedOnWaking(record, 500),
    ['overlapping attempts', 'forbidden starts and results'],
  ],
  [
    'a start on waking, after other work',
    (record) => {
      startedOnWaking(record, 1020);
      record.ledger.unshift({ ...record.ledger[1], id: '2', at: 3490 });
    },
    ['overlapping attempts', 'forbidden starts and results'],
  ],
  [
    'a repeat of a success',
    (record) => {
      again(record, 3000, {});
      record.runs[0].attempts[0].outcome = 'succeeded';
    },
    ['unexplained attempts'],
  ],
  [
    'a run left unconfirmed by no fault',
    ({ runs }) => runs.push({ id: '2', job: 'careful', key: 'b', state: 'unconfirmed' }),
    ['set aside without cause'],
  ],
  [
    'a slot skipped for no other run',
    ({ runs }) => runs.push({ id: '2', job: 'serial', key: 'b', state: 'skipped' }),
    ['set aside without cause'],
  ],
  ['a slot skipped while an outcome was being stored', (record) => skippedBehind(record, 4000), []],
  [
    'a slot skipped for an outcome that was held up',
    (record) => skippedBehind(record, 9000),
    ['set aside without cause'],
  ],
  [
    'a timer planned for another time',
    ({ timers }) => timers.set('a', { from: 600_000, to: 601_000 }),
    ['forbidden starts and results'],
  ],
  [
    'a child without its parents',
    (record) => {
      call(record, { id: '2', job: 'child' }, 3000, 4000);
      record.runs.push({ ...record.runs[0], id: '2', job: 'child' });
    },
    ['forbidden starts and results'],
  ],
  [
    'a process that stayed wedged',
    ({ faults }) => faults.push({ kind: 'cut', interrupts: [], fullRecovery: 60_000 }),
    ['slow recoveries'],
  ],
  ['a run left running', ({ runs }) => Object.assign(runs[0], { state: 'running' }), ['stuck']],
  [
    'a stale result',
    ({ runs }) => Object.assign(runs[0], { output: { attempt: 0 } }),
    ['forbidden starts and results'],
  ],
  ['a cancelled timer that ran', ({ cancels }) => cancels.set('a', true), ['forbidden starts and results']],
  [
    'no firing after an outage',
    ({ faults }) => faults.push({ kind: 'cut', from: 0, to: 7000, interrupts: [], away: 'redis' }),
    ['slow recoveries', 'stalls'],
  ],
  [
    'a repeat in a rolling restart',
    (record) => again(record, 3000, { kind: rollingKind, from: 0 }),
    ['harm of a rolling restart'],
  ],
])('judges %s', (_name, spoil, verdict) => {
  const record = healthy();
  spoil(record);
  expect(found(record)).toEqual(verdict);
});

it.each([
  ['a real share', { serial: 1, limited: 1, tick: 10 }, 0],
  ['nothing', {}, 1],
  ['under a tenth', { serial: 1, limited: 1 }, 1],
  ['no run that must not overlap', { limited: 1, tick: 10 }, 1],
  ['no limited run', { serial: 1, tick: 10 }, 1],
])('judges pull workers that did %s', (_name, pulled, complaints) => {
  const done = (worker: string, counts: Record<string, number>) =>
    Object.entries(counts).flatMap(([job, count]) => Array(count).fill({ worker, job, ending: 'done' }));
  const calls = [...done('runner', { serial: 10, limited: 10, tick: 10 }), ...done('pull', pulled)];
  expect(tooLittleIn(sharesOf(calls, ['pull']))).toHaveLength(complaints);
});
