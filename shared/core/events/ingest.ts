import { messageOf, Refusal, refusal } from '../../../schemas/errors.js';
import type { IngestCounts } from '../../../schemas/messages.js';
import { formatDuration, toIso } from '../../../schemas/time.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { isolatingFaults } from '../../platform/store/isolate.js';
import { reaches, type Scope } from '../access/access.js';
import { topicStartsOf } from '../jobs/event-start.js';
import type { JobRow } from '../jobs/job-row.js';
import { settingsOf } from '../jobs/job-row.js';
import { findLinks } from '../jobs/links.js';
import { because } from '../reasons.js';
import { admit } from '../runs/admit.js';
import { cancelKey } from '../runs/cancel.js';
import type { GroupName, RunRow } from '../runs/run-row.js';
import { inBatchUnit } from '../runs/settle.js';
import type { UnitOfWork } from '../runs/unit-of-work.js';
import { type Received, storeDeadLetters, type Unusable } from './dead-letters.js';
import { Debouncer } from './debounce.js';
import type { Judged } from './filter-stats.js';
import { noteFiltered } from './filter-stats.js';
import { type Effect, effectsOf, isSinceJoining } from './match.js';
import { type BusinessEvent, readEvent } from './read-event.js';

export interface IngestOptions {
  /** For this job alone, and also from before it joined the topic: a catch-up or a replay. */
  onlyJob?: string;
  /** The messages make no runs: they are read again for a `cancelOn` that has changed. */
  onlyCancels?: boolean;
  /** A message that fails is already a dead letter. */
  isReplay?: boolean;
}

export type Ingested = IngestCounts & { failure?: string };

/** An event that was posted with a token gets to that token's jobs alone. */
export type Incoming = Received & Scope;

interface Arrival {
  message: Incoming;
  event: BusinessEvent | Refusal;
}

type Step = GroupName & Effect & { message: Received; counts: Ingested };

function arrivalOf(message: Incoming): Arrival {
  try {
    return { message, event: readEvent(message) };
  } catch (error) {
    return {
      message,
      event: error instanceof Refusal ? error : refusal('invalid', '', `cannot be read (${messageOf(error)})`),
    };
  }
}

async function plan(
  unit: UnitOfWork,
  arrivals: (Arrival & { counts: Ingested })[],
  { onlyJob, onlyCancels }: IngestOptions,
): Promise<{ steps: Step[]; unusable: Unusable[] }> {
  const { retention } = unit.runtime.settings;
  // Read for each batch, so that a job counts from the moment that its `add` commits.
  const links = await findLinks(unit.transaction, 'topic', [...new Set(arrivals.map(({ message }) => message.topic))]);
  const keys = [...new Set(links.map(({ job }) => job))].filter((key) => key === (onlyJob ?? key));
  await unit.jobs.lockForRuns(keys);
  const steps: Step[] = [];
  const unusable: Unusable[] = [];
  const judged = new Map<JobRow, Judged[]>();
  for (const job of keys.flatMap((key) => unit.jobs.existing(key) ?? [])) {
    const trigger = settingsOf(job).trigger?.event;
    const starts = topicStartsOf(job);
    judged.set(job, []);
    for (const { message, event, counts } of arrivals) {
      const start = starts.find(({ topic }) => topic === message.topic);
      if (!trigger || !start || !reaches(message, job.job) || !(onlyJob || isSinceJoining(start, message))) continue;
      // A tombstone, by which a compacted topic forgets a key.
      if (message.value === null && event instanceof Refusal) continue;
      counts.jobs++;
      if (!(event instanceof Refusal)) judged.get(job)?.push({ topic: message.topic, bindings: event.bindings });
      try {
        const effects = effectsOf(trigger, message, event, unit.now).filter(
          ({ kind }) => !onlyCancels || kind === 'cancel',
        );
        if (effects.length > 0 && (message.timestamp || unit.now) < unit.now - retention) {
          throw refusal('expired', '', `The message is over ${formatDuration(retention)} old, and may have run before`);
        }
        for (const effect of effects) steps.push({ job: job.job, source: 'event', ...effect, message, counts });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        unusable.push({ message, job: job.job, reason: error.message });
        counts.deadLetters++;
        counts.failure = error.message;
      }
    }
  }
  await noteFiltered(unit.transaction, judged);
  return { steps, unusable };
}

async function carryOut(unit: UnitOfWork, steps: Step[]): Promise<void> {
  const debouncer = new Debouncer(unit);
  await debouncer.lock(steps);
  await unit.runs.lockGroups(steps);
  const created: RunRow[] = [];
  for (const step of steps) {
    const job = unit.jobs.of(step);
    if (step.kind === 'cancel') {
      const { topic, timestamp } = step.message;
      const reason = because('cancel-on', { topic, at: toIso(timestamp) });
      const changed = debouncer.debounceOf(step)?.by
        ? await debouncer.cancel(step, timestamp || unit.now, reason)
        : (await cancelKey(unit, job, step, reason)).changed;
      if (changed) step.counts.cancelled++;
    } else if (debouncer.hasAbsorbed(step) || (await unit.runs.group(step)).length > 0) {
      step.counts.duplicates++;
    } else {
      const { runKey, dueAt, input, traceparent, debounce } = step;
      const made = debounce
        ? await debouncer.add(step, debounce.sentAt)
        : unit.create(job, 'event', runKey, { scheduledFor: dueAt, input, traceparent });
      created.push(...made);
      step.counts[made.length > 0 ? 'runs' : 'debounced']++;
    }
  }
  await debouncer.save();
  await admit(
    unit,
    created.filter(({ state, scheduledFor }) => state === 'scheduled' && scheduledFor <= unit.now),
  );
}

/** Turns messages into runs, cancels and dead letters in one transaction. Rejects only when the database fails. */
export function ingestEvents(runtime: Runtime, messages: Incoming[], options: IngestOptions = {}): Promise<Ingested[]> {
  const ingest = (batch: Arrival[]): Promise<Ingested[]> =>
    inBatchUnit(runtime, batch, async (unit) => {
      const arrivals = batch.map((arrival) => ({
        ...arrival,
        counts: { jobs: 0, runs: 0, duplicates: 0, debounced: 0, cancelled: 0, deadLetters: 0 },
      }));
      const { steps, unusable } = await plan(unit, arrivals, options);
      await carryOut(unit, steps);
      const letters = await storeDeadLetters(unit.transaction, runtime.topics, options.isReplay ? [] : unusable);
      for (const letter of letters) unit.publish(letter);
      return arrivals.map(({ counts }) => counts);
    });
  return isolatingFaults(messages.map(arrivalOf), ingest, ({ message }, error) => {
    runtime.log.error({ err: error, topic: message.topic }, 'An event hit a fault in Belfry');
    return ingest([{ message, event: refusal('internal', '', `could not be stored (${messageOf(error)})`) }]);
  });
}
