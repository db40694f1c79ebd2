import type { RunEvent, Topics } from '../../../schemas/messages.js';
import { toIso } from '../../../schemas/time.js';
import type { OutgoingMessage } from '../../platform/bus/bus.js';
import { formatReason, reasonCodeOf } from '../reasons.js';
import type { RunRow } from './run-row.js';

const headers = { 'content-type': 'application/cloudevents+json' };

function cloudEvent(run: RunRow, what: string, now: number): string {
  const { job, source, runKey: key, shard, shards, state, attempt, error } = run;
  const runId = String(run.id);
  const event: RunEvent = {
    specversion: '1.0',
    id: `${runId}-${attempt}-${what}`,
    source: 'belfry',
    type: `belfry.run.${what}`,
    subject: job,
    time: toIso(now),
    data: {
      runId,
      job,
      source,
      key,
      shard,
      shards,
      state,
      reason: formatReason(run),
      reasonCode: reasonCodeOf(run),
      attempt,
      scheduledFor: toIso(run.scheduledFor),
      error,
    },
  };
  return JSON.stringify(event);
}

/** Workers find later runs by themselves. */
const triggerWithin = 60_000;

/** One wake-up for each queue that has got runs, which names the first of them. Its key spreads them over the workers. */
export function triggerMessages(
  topics: Topics,
  added: RunRow[],
  queueOf: (run: RunRow) => string,
  now: number,
): OutgoingMessage[] {
  const firsts = new Map<string, RunRow>();
  for (const run of added) {
    const isMadeAhead = run.state === 'scheduled' && run.droppable;
    const [queue, dueAt] = [queueOf(run), Number(run.dueAt)];
    if (!isMadeAhead && dueAt < (firsts.get(queue)?.dueAt ?? now + triggerWithin)) firsts.set(queue, run);
  }
  return [...firsts].map(([queue, run]) => ({
    topic: topics.triggers(queue),
    key: String(run.id),
    value: cloudEvent(run, 'triggered', now),
    headers,
  }));
}

export function lifecycleMessage(topics: Topics, run: RunRow, now: number): OutgoingMessage {
  return { topic: topics.runs, key: run.job, value: cloudEvent(run, run.state, now), headers };
}
