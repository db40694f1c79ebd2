import type { Trigger } from '../../schemas/trigger.js';
import type { Bus, Positions } from '../bus/bus.js';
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
export async function readTopicEnds(bus: Bus, triggers: (Trigger | undefined)[]): Promise<TopicEnds> {
  const ends = new Map<string, Positions>();
  for (const topic of new Set(triggers.flatMap(topicsOf))) ends.set(topic, await bus.positions(topic));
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
