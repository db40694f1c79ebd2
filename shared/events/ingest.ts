import { messageOf, Refusal, refusal } from '../../schemas/errors.js';
import type { EventTally } from '../../schemas/messages.js';
import { formatDuration, toIso } from '../../schemas/time.js';
import { reaches, type Scope } from '../access/access.js';
import { type Received, storeDeadLetters, type Unusable } from '../dead-letters/dead-letters.js';
import { topicStartsOf } from '../jobs/event-start.js';
import type { JobRow } from '../jobs/job-row.js';
import { settingsOf } from '../jobs/job-row.js';
import { findLinks } from '../jobs/links.js';
import { admit } from '../runs/admit.js';
import { cancelKey } from '../runs/cancel.js';
import type { Ledger } from '../runs/ledger.js';
import type { GroupName, RunRow } from '../runs/run-row.js';
import { inBatchLedger } from '../runs/settle.js';
import type { Runtime } from '../runtime/runtime.js';
import { isolatingFaults } from '../store/isolate.js';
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

export type Ingested = EventTally & { failure?: string };

/** An event that was posted with a token gets to that token's jobs alone. */
export type Incoming = Received & Scope;

interface Arrival {
  message: Incoming;
  event: BusinessEvent | Refusal;
}

type Step = GroupName & Effect & { message: Received; tally: Ingested };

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
  ledger: Ledger,
  arrivals: (Arrival & { tally: Ingested })[],
  { onlyJob, onlyCancels }: IngestOptions,
): Promise<{ steps: Step[]; unusable: Unusable[] }> {
  const { retention } = ledger.runtime.settings;
  // Read for each batch, so that a job counts from the moment that its `add` commits.
  const links = await findLinks(ledger.transaction, 'topic', [
    ...new Set(arrivals.map(({ message }) => message.topic)),
  ]);
  const keys = [...new Set(links.map(({ job }) => job))].filter((key) => key === (onlyJob ?? key));
  await ledger.jobs.lockForRuns(keys);
  const steps: Step[] = [];
  const unusable: Unusable[] = [];
  const judged = new Map<JobRow, Judged[]>();
  for (const job of keys.flatMap((key) => ledger.jobs.existing(key) ?? [])) {
    const trigger = settingsOf(job).trigger?.event;
    const starts = topicStartsOf(job);
    judged.set(job, []);
    for (const { message, event, tally } of arrivals) {
      const start = starts.find(({ topic }) => topic === message.topic);
      if (!trigger || !start || !reaches(message, job.job) || !(onlyJob || isSinceJoining(start, message))) continue;
      // A tombstone, by which a compacted topic forgets a key.
      if (message.value === null && event instanceof Refusal) continue;
      tally.jobs++;
      if (!(event instanceof Refusal)) judged.get(job)?.push({ topic: message.topic, bindings: event.bindings });
      try {
        const effects = effectsOf(trigger, message, event, ledger.now).filter(
          ({ kind }) => !onlyCancels || kind === 'cancel',
        );
        if (effects.length > 0 && (message.timestamp || ledger.now) < ledger.now - retention) {
          throw refusal('expired', '', `The message is over ${formatDuration(retention)} old, and may have run before`);
        }
        for (const effect of effects) steps.push({ job: job.job, source: 'event', ...effect, message, tally });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        unusable.push({ message, job: job.job, reason: error.message });
        tally.deadLetters++;
        tally.failure = error.message;
      }
    }
  }
  await noteFiltered(ledger.transaction, judged);
  return { steps, unusable };
}

async function carryOut(ledger: Ledger, steps: Step[]): Promise<void> {
  await ledger.runs.lockGroups(steps);
  const created: RunRow[] = [];
  for (const step of steps) {
    const job = ledger.jobs.of(step);
    if (step.kind === 'cancel') {
      const { topic, timestamp } = step.message;
      const reason = `cancel-on: Its key was cancelled by a message on ${topic}, sent at ${toIso(timestamp)}.`;
      if ((await cancelKey(ledger, job, step, reason)).changed) step.tally.cancelled++;
    } else if ((await ledger.runs.group(step)).length === 0) {
      const { dueAt, input, traceparent } = step;
      created.push(...ledger.create(job, 'event', step.runKey, { scheduledFor: dueAt, input, traceparent }));
      step.tally.runs++;
    } else {
      step.tally.duplicates++;
    }
  }
  await admit(
    ledger,
    created.filter(({ state, scheduledFor }) => state === 'scheduled' && scheduledFor <= ledger.now),
  );
}

/** Turns messages into runs, cancels and dead letters in one transaction. Rejects only when the database fails. */
export function ingestEvents(runtime: Runtime, messages: Incoming[], options: IngestOptions = {}): Promise<Ingested[]> {
  const ingest = (batch: Arrival[]): Promise<Ingested[]> =>
    inBatchLedger(runtime, batch, async (ledger) => {
      const arrivals = batch.map((arrival) => ({
        ...arrival,
        tally: { jobs: 0, runs: 0, duplicates: 0, cancelled: 0, deadLetters: 0 },
      }));
      const { steps, unusable } = await plan(ledger, arrivals, options);
      await carryOut(ledger, steps);
      const letters = await storeDeadLetters(ledger.transaction, runtime.topics, options.isReplay ? [] : unusable);
      for (const letter of letters) ledger.publish(letter);
      return arrivals.map(({ tally }) => tally);
    });
  return isolatingFaults(messages.map(arrivalOf), ingest, ({ message }, error) => {
    runtime.log.error({ err: error, topic: message.topic }, 'An event hit a fault in Belfry');
    return ingest([{ message, event: refusal('internal', '', `could not be stored (${messageOf(error)})`) }]);
  });
}
