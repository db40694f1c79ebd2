import type { Attempt } from '../../schemas/run.js';
import { neverRepeated, startsPerSecond } from './jobs.js';
import type { Entry, Fault, Observed } from './record.js';

/** One call of a handler, as its own ledger tells it. */
export interface Call extends Entry {
  /** When it last could have had an effect. */
  until: number;
  ending: Entry['event'] | undefined;
}

/** A signal takes a moment to land. */
const slack = 100;

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items)
    groups
      .set(keyOf(item), groups.get(keyOf(item)) ?? [])
      .get(keyOf(item))
      ?.push(item);
  return groups;
}

/**
 * A process can be stopped after its last look at a lease, and before the handler's first line. That line is then the
 * first thing that it does on waking, and the call began with the stop. Answers the times of those.
 */
function startsCutShort({ ledger, faults, runs }: Observed): Map<Entry, number> {
  const stops = faults.filter(({ kind }) => kind === 'SIGSTOP');
  return new Map(
    stops.flatMap(({ halts, from }) => {
      const first = ledger.find(({ worker, at }) => worker === halts && at > from + slack);
      if (first?.event !== 'start') return [];
      const taken = runs.find(({ id }) => id === first.id)?.attempts?.find(({ attempt }) => attempt === first.attempt);
      return Date.parse(String(taken?.startedAt)) <= from + slack ? [[first, from] as const] : [];
    }),
  );
}

/** A call ends when it says so, or when its process is killed or stopped. What it does on waking is not promised. */
export function callsIn(record: Observed): Call[] {
  const { ledger, faults } = record;
  const cutShort = startsCutShort(record);
  const endings = new Map(
    ledger
      .filter(({ event }) => event !== 'start')
      .map((entry) => [`${entry.worker} ${entry.id} ${entry.attempt}`, entry]),
  );
  return ledger
    .filter(({ event }) => event === 'start')
    .map((start) => {
      const at = cutShort.get(start) ?? start.at;
      const ending = endings.get(`${start.worker} ${start.id} ${start.attempt}`);
      const halts = faults.filter(({ halts: name, from }) => name === start.worker && from + slack >= at);
      return {
        ...start,
        at,
        ending: ending?.event,
        until: Math.min(ending?.at ?? Number.POSITIVE_INFINITY, ...halts.map(({ from }) => from)),
      };
    })
    .sort((left, right) => left.at - right.at);
}

/** Two attempts of one run at once, or two runs at once of a job or shop that forbids it. */
export function overlapsIn(calls: Call[]): string[] {
  const exclusive = groupBy(calls, ({ job, id, name }) =>
    job === 'serial' ? job : job === 'limited' ? name.slice(-1) : id,
  );
  return [...exclusive.values()].flatMap((group) =>
    group.flatMap((call, index) => {
      const before = group[index - 1];
      // The processes' monotonic clocks were each set from the wall clock, a little apart.
      if (!before || before.until <= call.at + 5) return [];
      return `${call.job}: run ${call.id} attempt ${call.attempt} began beside run ${before.id} attempt ${before.attempt}`;
    }),
  );
}

/** Starts that the rate should have held back. A worker that is stopped or cut off may start late what it had claimed. */
export function overRateIn(calls: Call[], faults: Fault[]): string[] {
  const isDelayed = ({ worker, at }: Call) =>
    faults.some(
      ({ kind, away, halts, from, to }) =>
        (away === 'mysql' || (kind === 'SIGSTOP' && halts === worker)) && at > from && at < to + 1000,
    );
  const limited = calls.filter((call) => call.job === 'limited' && !isDelayed(call));
  return limited.flatMap(({ id, at }, index) =>
    at - Number(limited[index - startsPerSecond]?.at) < 995 ? `run ${id} began over its rate` : [],
  );
}

/** The fault that met this attempt's worker while the attempt was open. */
export function interruptionOf(faults: Fault[], attempt: Attempt | undefined): string | undefined {
  const worker = String(attempt?.worker);
  const [from, to] = [attempt?.startedAt, attempt?.finishedAt].map((time) => Date.parse(String(time)));
  // Connections that an outage left silent are found out by their deadline, after it has ended.
  const lastEffect = (fault: Fault) => fault.to + (fault.away ? 12_000 : 0);
  const met = faults.filter(
    (fault) => fault.interrupts.includes(worker) && fault.from <= to && lastEffect(fault) >= from,
  );
  return (met.find((fault) => fault.to >= from) ?? met[0])?.kind;
}

/** For each attempt that was followed by another, the cause; nothing if neither its handler nor a fault explains it. */
export function repeatsIn(
  { runs, faults }: Observed,
  calls: Call[],
): { what: string; at: number; cause: string | undefined }[] {
  const byAttempt = new Map(calls.map((call) => [`${call.id} ${call.attempt}`, call]));
  return runs.flatMap(({ id, job, attempt: latest, attempts = [] }) =>
    Array.from({ length: Math.max(latest - 1, 0) }, (_, index) => {
      const stored = attempts.find(({ attempt }) => attempt === index + 1);
      const repeat = {
        what: `${job}: run ${id} attempt ${index + 1} (${stored?.outcome}: ${stored?.error})`,
        at: Date.parse(String(stored?.startedAt)),
      };
      if (byAttempt.get(`${id} ${index + 1}`)?.ending === 'fail')
        return { ...repeat, cause: 'its handler failed on purpose' };
      const isDelivery = job.startsWith('belfry.deliver.');
      if (isDelivery && stored?.outcome === 'deferred')
        return { ...repeat, cause: 'it was put back before it sent anything' };
      if (job === 'limited' && stored?.outcome === 'deferred' && !byAttempt.has(`${id} ${index + 1}`))
        return { ...repeat, cause: 'it was put back for its rate before it began' };
      // The built-in handlers read the database, and so may fail without it.
      const mayFail = isDelivery || job === 'hook' || job === 'robot';
      const mayRepeat =
        stored?.outcome === 'failed' ? mayFail : stored?.outcome === 'unknown' && !neverRepeated.includes(job);
      return { ...repeat, cause: mayRepeat ? interruptionOf(faults, stored) : undefined };
    }),
  );
}
