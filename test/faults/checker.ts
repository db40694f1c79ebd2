import { toIso } from '../../schemas/time.js';
import { type Call, callsIn, groupBy, interruptionOf, overlapsIn, overRateIn, repeatsIn } from './attempts.js';
import { neverRepeated, shardsOf } from './jobs.js';
import { noApiKind, type Observed } from './record.js';
import { longestFullRecovery } from './recovery.js';

const longestRecovery = 15_000;
export const rollingKind = 'rolling SIGTERM';

function slotsBetween(from: number, to: number): string[] {
  const first = Math.ceil(from / 1000) * 1000;
  return Array.from({ length: Math.max(Math.floor((to - first) / 1000) + 1, 0) }, (_, index) =>
    toIso(first + index * 1000),
  );
}

/** What was acknowledged or came due, and was neither done nor shown to a person as skipped or unconfirmed. */
function lostIn({ acknowledged, cancels, clocks, runs, received }: Observed, calls: Call[]): string[] {
  const accounted = new Set([
    ...calls.filter(({ ending }) => ending === 'done').map(({ job, name, shard }) => `${job} ${name} ${shard}`),
    ...received.map(({ channel, name }) => `${channel} ${name} 0`),
  ]);
  const keyById = new Map(runs.map(({ id, key }) => [id, key]));
  for (const { job, key, state, parentId } of runs) {
    const [first, last = first] = key.split('/').map(Date.parse);
    if (job === 'serial' && state === 'skipped')
      for (const slot of slotsBetween(first, last)) accounted.add(`serial ${slot} 0`);
    if (job === 'careful' && state === 'unconfirmed') accounted.add(`careful ${key} 0`);
    if (job === 'belfry.deliver.robot' && state === 'unconfirmed')
      accounted.add(`robot ${keyById.get(String(parentId))} 0`);
    if (job === 'timer' && state === 'cancelled' && cancels.has(key)) accounted.add(`timer ${key} 0`);
  }
  const slots = slotsBetween(clocks.from, clocks.to);
  const due = [...acknowledged, ...['tick', 'wide', 'child', 'serial'].map((job) => [job, slots] as const)];
  return due
    .flatMap(([job, names]) => [...names].flatMap((name) => shardsOf(job).map((shard) => `${job} ${name} ${shard}`)))
    .filter((wanted) => !accounted.has(wanted));
}

/** Runs that were set aside, though no earlier run was in their way and no fault met them. */
function setAsideIn({ runs, faults }: Observed, calls: Call[]): string[] {
  const serial = calls.filter(({ job }) => job === 'serial');
  const finishedAt = new Map(runs.map((run) => [run.id, Date.parse(String(run.finishedAt)) || 0]));
  // A run holds its job until its outcome is stored. A busy machine delays that by seconds, and a fault past its lease.
  const freedAt = ({ id, until }: Call) => Math.max(until, Math.min(finishedAt.get(id) ?? 0, until + 3000));
  const wasHeld = (slot: number) =>
    serial.some((call) => call.plannedAt < slot && freedAt(call) > slot - 1000) ||
    faults.some(
      ({ from, to, halts, interrupts }) => (halts || interrupts.length) && from < slot + 6000 && to > slot - 12_000,
    );
  return runs
    .filter(({ job, reasonCode }) => !(job.startsWith('ahead.') && reasonCode === 'stopped'))
    .filter(({ state, scheduledFor, attempts }) =>
      state === 'skipped'
        ? !wasHeld(Date.parse(scheduledFor))
        : state === 'unconfirmed' && !interruptionOf(faults, attempts?.at(-1)),
    )
    .map(({ id, job, state }) => `${job}: run ${id} is ${state}`);
}

function mistimedIn({ timers }: Observed, calls: Call[]): string[] {
  const doneAt = new Map(
    calls
      .filter(({ ending }) => ending === 'done')
      .map((call) => [`${call.job} ${call.name} ${call.shard}`, call.until])
      .reverse(),
  );
  const parentsOf = (name: string) => [`tick ${name} 0`, `wide ${name} 0`, `wide ${name} 1`];
  return calls.flatMap(({ id, job, name, at, plannedAt }) => {
    const asked = timers.get(name) ?? { from: plannedAt, to: plannedAt };
    if (plannedAt < asked.from - 5 || plannedAt > asked.to + 5) return `run ${id} was not planned for the time asked`;
    if (job === 'child' && !parentsOf(name).every((parent) => Number(doneAt.get(parent)) <= at + 5))
      return `run ${id} began before its parents were done`;
    return at < plannedAt - 5 ? `run ${id} began before its time` : [];
  });
}

function duplicatesIn({ received, runs }: Observed, calls: Call[]): string[] {
  const byName = groupBy(calls, ({ job, name, shard }) => `${job} ${name} ${shard}`);
  const attemptsById = new Map(runs.map(({ id, attempt }) => [id, attempt]));
  const ranTwice = [...byName].filter(([, same]) => {
    const distinct = (of: (call: Call) => unknown) => new Set(same.map(of)).size;
    const isOneRun = distinct(({ id, idempotencyKey, plannedAt }) => `${id} ${idempotencyKey} ${plannedAt}`) === 1;
    const isOffRecord = same.some(({ id, attempt }) => attempt > (attemptsById.get(id) ?? 0));
    return !isOneRun || isOffRecord || distinct(({ attempt }) => attempt) < same.length;
  });
  // A webhook may come again under its id. A robot has none.
  const sentTwice = [...groupBy(received, ({ channel, name }) => `${channel} ${name}`)].filter(
    ([, same]) => same.length > 1 && same.some(({ id }) => !id || id !== same[0].id),
  );
  return [...ranTwice, ...sentTwice].map(([name]) => name);
}

function forbiddenIn({ cancels, stops, withdrawn, runs }: Observed, calls: Call[]): string[] {
  const starts = runs
    .filter(({ job }) => job === 'toggled')
    .flatMap((run) =>
      [run, ...(run.attempts ?? [])].map(({ startedAt }) => ({ run, at: Date.parse(String(startedAt)) })),
    );
  const done = new Set(calls.filter(({ ending }) => ending === 'done').map(({ id, attempt }) => `${id} ${attempt}`));
  const isOwnResult = ({ id, attempt, output }: Observed['runs'][number]) =>
    output?.attempt === attempt && done.has(`${id} ${attempt}`);
  const endedAt = new Map(
    runs.flatMap(({ id, attempts = [] }) =>
      attempts.map(({ attempt, finishedAt }) => [`${id} ${attempt}`, Date.parse(String(finishedAt))]),
    ),
  );
  const handled = new Set(calls.map(({ job }) => job));
  return [
    ...calls
      .filter(({ job, name }) => job === 'timer' && cancels.get(name))
      .map(({ id }) => `run ${id} ran though cancelled`),
    ...calls
      .filter(({ id, attempt, at }) => at > Number(endedAt.get(`${id} ${attempt}`)) + 5)
      .map(({ id, attempt }) => `run ${id} began attempt ${attempt} after it had been given up`),
    ...calls.filter(({ job }) => withdrawn.has(job)).map(({ id }) => `run ${id} ran though its slot was withdrawn`),
    ...starts
      .filter(({ at }) => stops.some(({ from, to }) => at > from && at < to))
      .map(({ run }) => `run ${run.id} began while stopped`),
    ...runs
      .filter((run) => run.state === 'succeeded' && handled.has(run.job) && !isOwnResult(run))
      .map(({ id }) => `run ${id} has a result that is not its last attempt's`),
  ];
}

/** After each outage, the time until a slot that came due after it was begun. */
export function recoveriesIn({ faults }: Observed, calls: Call[]): { kind: string; took: number }[] {
  const ticks = calls.filter(({ job }) => job === 'tick');
  return faults
    .filter(({ away }) => away)
    .map(({ kind, to }) => ({
      kind,
      took: (ticks.find(({ plannedAt }) => plannedAt >= to)?.at ?? Number.POSITIVE_INFINITY) - to,
    }));
}

/** Outages of Kafka or Redis in which a clock job or the timers made no headway, though no other fault was to blame. */
function stallsIn({ faults }: Observed, calls: Call[]): string[] {
  const outages = faults.filter(({ away, from, to }) => away && away !== 'mysql' && to - from > 6000);
  return outages.flatMap(({ kind, from, to }) => {
    const others = faults.filter((other) => other.from < to && other.to > from);
    // A stopped process may hold a job's row, and timers come through the API.
    const excused = [
      others.some((other) => other.kind === 'SIGSTOP') && ['tick', 'timer'],
      others.some(({ halts }) => halts === 'api') && 'timer',
    ].flat();
    const ran = (job: string) => calls.some((call) => call.job === job && call.plannedAt > from && call.at < to);
    return ['tick', 'timer']
      .filter((job) => !excused.includes(job) && !ran(job))
      .map((job) => `${job} stood still with ${kind}`);
  });
}

function disruptionsOfRolling({ faults, runs }: Observed, repeats: ReturnType<typeof repeatsIn>): string[] {
  const during = (at: number) => faults.some(({ kind, from, to }) => kind === rollingKind && at >= from && at <= to);
  const isHarmed = ({ state, attempts }: Observed['runs'][number]) =>
    state === 'unconfirmed' && interruptionOf(faults, attempts?.at(-1)) !== noApiKind;
  return [
    ...repeats
      .filter(({ at, cause }) => during(at) && !cause?.startsWith('it') && cause !== noApiKind)
      .map(({ what }) => what),
    ...runs
      .filter((run) => during(Date.parse(run.scheduledFor)) && (isHarmed(run) || run.reasonCode === 'misfire'))
      .map(({ id, state }) => `run ${id} is ${state}`),
  ];
}

/** Judges by what clients and handlers saw. Belfry's own account only says what a person would have been shown. */
export function judge(record: Observed) {
  const calls = callsIn(record);
  const repeats = repeatsIn(record, calls);
  const recoveries = recoveriesIn(record, calls);
  const isAtRest = ({ job, state }: Observed['runs'][number]) =>
    ['succeeded', 'skipped', 'cancelled'].includes(state) || (state === 'unconfirmed' && neverRepeated.includes(job));
  const tally = (names: string[]) =>
    Object.fromEntries([...groupBy(names, String)].map(([name, { length }]) => [name, length]));
  return {
    counts: {
      faults: record.faults.length,
      acknowledged: [...record.acknowledged.values()].reduce((total, { size }) => total + size, 0),
      run: new Set(calls.map(({ id }) => id)).size,
      delivered: record.received.length,
      'slots withdrawn at the last moment': record.withdrawn.size,
      'left unconfirmed, as their policy asks': record.runs.filter(({ state }) => state === 'unconfirmed').length,
      'repeated attempts': tally(repeats.map(({ cause }) => cause ?? 'unexplained')),
      'longest recovery of firing, ms': Math.round(Math.max(0, ...recoveries.map(({ took }) => took))),
      'longest recovery of everything, ms': Math.max(0, ...record.faults.map(({ fullRecovery = 0 }) => fullRecovery)),
    },
    violations: {
      lost: lostIn(record, calls),
      'duplicate runs': duplicatesIn(record, calls),
      'overlapping attempts': overlapsIn(calls),
      'starts over a rate': overRateIn(calls, record.faults),
      'unexplained attempts': repeats.filter(({ cause }) => !cause).map(({ what }) => what),
      stuck: record.runs
        .filter((run) => !isAtRest(run))
        .map(({ id, job, state, reason, error }) => `${job}: run ${id} is ${state} (${reason ?? error})`),
      'set aside without cause': setAsideIn(record, calls),
      'forbidden starts and results': [...forbiddenIn(record, calls), ...mistimedIn(record, calls)],
      'slow recoveries': [
        ...recoveries
          .filter(({ took }) => took > longestRecovery)
          .map(({ kind, took }) => `firing, ${Math.round(took)} ms after ${kind}`),
        ...record.faults
          .filter(({ fullRecovery = 0 }) => fullRecovery > longestFullRecovery)
          .map(({ kind, fullRecovery }) => `everything, ${fullRecovery} ms after ${kind}`),
      ],
      stalls: stallsIn(record, calls),
      'harm of a rolling restart': disruptionsOfRolling(record, repeats),
      misbehaviour: record.complaints,
    },
  };
}
