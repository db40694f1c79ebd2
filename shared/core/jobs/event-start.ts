import { messageOf, refusal } from '../../../schemas/errors.js';
import { canonicalJson } from '../../../schemas/json.js';
import { toMillis } from '../../../schemas/time.js';
import type { Trigger } from '../../../schemas/trigger.js';
import { type Bus, BusError, NotAuthorizedError, type Positions } from '../../platform/bus/bus.js';
import type { JobRow } from './job-row.js';
import { topicsOf } from './links.js';

/** Where a job joined a topic. It is stored before `add` is answered, so no later message can slip past. */
export interface TopicStart {
  topic: string;
  joinedAt: number;
  positions: Positions;
  /** The job also wants what came before, and that has not all been read. */
  behind: boolean;
  /** From when it wants that, where its trigger's `from` does not say. */
  since?: number;
}

export type TopicEnds = ReadonlyMap<string, Positions>;

export function topicStartsOf(job: JobRow): TopicStart[] {
  return JSON.parse(job.eventStart ?? '[]') as TopicStart[];
}

/** Asked before the transaction opens, so that no lock waits for the bus. */
export async function readTopicEnds(bus: Bus, trigger: Trigger | undefined): Promise<TopicEnds> {
  const ends = new Map<string, Positions>();
  for (const topic of topicsOf(trigger)) {
    try {
      ends.set(topic, await bus.positions(topic));
    } catch (error) {
      const cause = `cannot find the end of the topic ${topic} (${messageOf(error)})`;
      // Waiting would not help, and would hold up every command behind this one.
      if (error instanceof NotAuthorizedError)
        throw refusal('invalid', 'trigger.event', `${cause}; let Belfry read it`);
      throw new BusError(`Belfry ${cause}`);
    }
  }
  return ends;
}

/** A cancel may come before the event that it cancels. */
const earlyCancels = 3_600_000;

/** A `cancelOn` that is corrected must also see what was sent for the runs that are already waiting. */
function cancelsWantedSince(
  job: JobRow,
  before: Trigger | undefined,
  after: Trigger | undefined,
  now: number,
): number | undefined {
  const { topic, cancelOn, delay = '0s' } = before?.event ?? {};
  if (!cancelOn || canonicalJson(cancelOn) === canonicalJson(after?.event?.cancelOn)) return undefined;
  const joinedAt = topicStartsOf(job).find((start) => start.topic === topic)?.joinedAt ?? now;
  return Math.max(joinedAt, now - toMillis(delay) - earlyCancels);
}

/** A job keeps its place in a topic through every change but one of `from` or `cancelOn`. */
export function rejoinTopics(
  job: JobRow,
  { before, after }: { before: Trigger | undefined; after: Trigger | undefined },
  ends: TopicEnds,
  now: number,
): void {
  const from = after?.event?.from ?? 'now';
  const kept = from === (before?.event?.from ?? 'now') ? topicStartsOf(job) : [];
  const since = cancelsWantedSince(job, before, after, now);
  const starts = topicsOf(after).map((topic): TopicStart => {
    const fresh: TopicStart = { topic, joinedAt: now, positions: ends.get(topic) ?? {}, behind: from !== 'now' };
    const start = kept.find((each) => each.topic === topic) ?? fresh;
    // A catch-up for `from` reads those cancels anyway.
    if (start.behind && start.since === undefined) return start;
    // The new time of joining names a catch-up of its own.
    return since !== undefined && topic === after?.event?.cancelOn?.topic
      ? { ...start, joinedAt: now, behind: true, since }
      : start;
  });
  job.eventStart = starts.length > 0 ? JSON.stringify(starts) : null;
}
