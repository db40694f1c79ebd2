import { messageOf, refusal } from '../../schemas/errors.js';
import type { Trigger } from '../../schemas/trigger.js';
import { type Bus, BusError, type Positions } from '../bus/bus.js';
import type { JobRow } from './job-row.js';
import { topicsOf } from './links.js';

/** Where a job joined a topic. It is stored before `add` is answered, so no later message can slip past. */
export interface TopicStart {
  topic: string;
  joinedAt: number;
  positions: Positions;
  /** The job also wants what came before, and that has not all been read. */
  behind: boolean;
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
      if (/not authorized/i.test(cause)) throw refusal('invalid', 'trigger.event', `${cause}; let Belfry read it`);
      throw new BusError(`Belfry ${cause}`);
    }
  }
  return ends;
}

/** A job keeps its place in a topic through every change but one of `from`. */
export function rejoinTopics(
  job: JobRow,
  { before, after }: { before: Trigger | undefined; after: Trigger | undefined },
  ends: TopicEnds,
  now: number,
): void {
  const from = after?.event?.from ?? 'now';
  const kept = from === (before?.event?.from ?? 'now') ? topicStartsOf(job) : [];
  const starts = topicsOf(after).map(
    (topic): TopicStart =>
      kept.find((start) => start.topic === topic) ?? {
        topic,
        joinedAt: now,
        positions: ends.get(topic) ?? {},
        behind: from !== 'now',
      },
  );
  job.eventStart = starts.length > 0 ? JSON.stringify(starts) : null;
}
