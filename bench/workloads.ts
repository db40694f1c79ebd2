import type { ClusterSession } from './belfry/cluster.js';
import type { Contender, Session } from './contender.js';
import type { Sizes } from './sizes.js';
import { runTrial, type Trial } from './trial.js';
import { sleepUntil } from './waiting.js';

export function percentile(values: number[], share: number): number {
  return values.toSorted((left, right) => left - right)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}

/** Counters that only rise. A burst gives by how much each rose, for each run. */
export type Counters<Opened> = (session: Opened) => Promise<Record<string, number>>;

export interface Burst {
  rate: number;
  perRun: Record<string, number>;
  peakMegabytes: Record<string, number>;
}

/** Timers that are all due at one instant. */
export async function burst<Opened extends Session>(
  contender: Contender<Opened>,
  sizes: Pick<Sizes, 'warmUp' | 'burst'>,
  readCounters: Counters<Opened> = async () => ({}),
): Promise<Burst> {
  const timers = async (trial: Trial<Opened>): Promise<Burst> => {
    const { session } = trial;
    const start = await trial.plan(sizes.burst, (at) => trial.setTimers(sizes.burst, () => at));
    const before = await readCounters(session);
    const end = await trial.untilFinished(start);
    const after = Object.entries(await readCounters(session));
    return {
      rate: (1000 * sizes.burst) / (end - start),
      perRun: Object.fromEntries(after.map(([name, count]) => [name, (count - Number(before[name])) / sizes.burst])),
      peakMegabytes: Object.fromEntries(session.processes.map(({ name, peakMegabytes }) => [name, peakMegabytes])),
    };
  };
  return (await runTrial(contender, sizes.warmUp, timers)).result;
}

/** The p99 lag of cron jobs that share a second. */
export async function herd(contender: Contender, sizes: Sizes): Promise<number> {
  const crons = async (trial: Trial): Promise<void> => {
    const keys = Array.from({ length: sizes.herd }, () => trial.newKey());
    const start = await trial.plan(4 * sizes.herd, (at) => {
      for (const key of keys) trial.planned.set(key, at);
      return trial.session.addCrons(keys, `${new Date(at).getUTCSeconds()} ${new Date(at).getUTCMinutes()} * * * *`);
    });
    await trial.untilFinished(start);
  };
  return percentile((await runTrial(contender, sizes.warmUp, crons)).lags, 0.99);
}

/** The p99 lag of timers that are due at an even pace. */
export async function steady(contender: Contender, sizes: Sizes): Promise<number> {
  const count = sizes.steadyPerSecond * sizes.steadySeconds;
  const offsetOf = (index: number): number => Math.round((1000 * index) / sizes.steadyPerSecond);
  const spread = async (trial: Trial): Promise<void> => {
    const start = await trial.plan(count, (at) => trial.setTimers(count, (index) => at + offsetOf(index)));
    await trial.untilFinished(start + offsetOf(count));
  };
  return percentile((await runTrial(contender, sizes.warmUp, spread)).lags, 0.99);
}

/** Timers stored a second, from the first being sent. They are due in a day, so none may run. */
export async function ingest(contender: Contender, sizes: Sizes): Promise<number> {
  const store = async (trial: Trial): Promise<number> => {
    const tomorrow = Date.now() + 86_400_000;
    const timers = Array.from({ length: sizes.ingest }, (_, index) => ({ key: trial.newKey(), at: tomorrow + index }));
    const start = Date.now();
    await trial.session.setTimers(timers);
    const rate = (1000 * sizes.ingest) / (Date.now() - start);
    const stored = await trial.session.countWaiting();
    if (stored !== sizes.ingest) throw new Error(`${sizes.ingest} timers were sent, and ${stored} are stored`);
    return rate;
  };
  return (await runTrial(contender, sizes.warmUp, store)).result;
}

/** The p99 time from sending an event to Kafka until its handler starts, at the pace of `steady`. */
export async function events(contender: Contender<ClusterSession>, sizes: Sizes): Promise<number> {
  const count = sizes.steadyPerSecond * sizes.steadySeconds;
  const emit = async (trial: Trial<ClusterSession>, key = trial.newKey()): Promise<void> => {
    trial.planned.set(key, Date.now());
    await trial.session.emit({ key });
  };
  const stream = async (trial: Trial<ClusterSession>): Promise<void> => {
    const { session } = trial;
    await session.addJobs(['bench.event'], { trigger: { event: { topic: session.eventTopic, key: 'data.key' } } });
    // The first also waits for the topic's reader to join its group.
    await emit(trial);
    await trial.warmUp();
    const start = Date.now();
    const sends: Promise<void>[] = [];
    for (let index = 0; index < count; index++) {
      await sleepUntil(start + (1000 * index) / sizes.steadyPerSecond);
      sends.push(emit(trial));
    }
    await Promise.all(sends);
    await trial.untilFinished(Date.now());
  };
  return percentile((await runTrial(contender, sizes.warmUp, stream)).lags, 0.99);
}
