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

/** Keyed by run, so that one busy job spreads over the partitions. */
export function triggerMessage(topics: Topics, queue: string, run: RunRow, now: number): OutgoingMessage {
  return { topic: topics.triggers(queue), key: String(run.id), value: cloudEvent(run, 'triggered', now), headers };
}

export function lifecycleMessage(topics: Topics, run: RunRow, now: number): OutgoingMessage {
  return { topic: topics.runs, key: run.job, value: cloudEvent(run, run.state, now), headers };
}
