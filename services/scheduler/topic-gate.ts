import { gateTopicsOf } from '../../schemas/trigger.js';
import { eventGroup } from '../../shared/core/events/consumer-groups.js';
import { topicStartsOf } from '../../shared/core/jobs/event-start.js';
import { type JobRow, settingsOf } from '../../shared/core/jobs/job-row.js';
import { jobsAtGate, openGate } from '../../shared/core/runs/gate.js';
import type { Positions } from '../../shared/platform/bus/bus.js';
import type { Runtime } from '../../shared/platform/runtime/runtime.js';

/** The end of a topic as it was at a time. */
interface Mark {
  time: number;
  positions: Positions;
}

/**
 * Holds a due run until the topics that may cancel or debounce it have been read past its due time, so that an order is
 * not closed while its payment sits unread. Marks are in memory only: a new one is later, and so always safe.
 */
export class TopicGate {
  private readonly marks = new Map<string, Mark>();
  private readonly readTo = new Map<string, number>();

  constructor(private readonly runtime: Runtime) {}

  /** Returns whether any run was waiting. */
  async runOnce(jobs: JobRow[]): Promise<boolean> {
    const topicsByJob = new Map<string, string[]>();
    for (const job of jobs) {
      const topics = gateTopicsOf(settingsOf(job).trigger);
      const isBehind = topicStartsOf(job).some(({ topic, behind }) => behind && topics.includes(topic));
      if (topics.length > 0 && !isBehind) topicsByJob.set(job.job, topics);
    }
    const waiting = await jobsAtGate(this.runtime.store, [...topicsByJob.keys()]);
    const topics = new Set(waiting.flatMap((key) => topicsByJob.get(key) ?? []));
    await Promise.all(
      [...topics].map(async (topic) => {
        if (!(await this.catchUp(topic))) return;
        for (const key of waiting) {
          const own = topicsByJob.get(key) ?? [];
          if (own.includes(topic))
            await openGate(this.runtime, key, Math.min(...own.map((each) => this.readTo.get(each) ?? 0)));
        }
      }),
    );
    return waiting.length > 0;
  }

  /** Answers whether the topic has been read to its mark. */
  private async catchUp(topic: string): Promise<boolean> {
    const { store, bus } = this.runtime;
    // The time is taken first, so the positions hold every message sent by then.
    const mark = this.marks.get(topic) ?? { time: await store.now(), positions: await bus.positions(topic) };
    this.marks.delete(topic);
    const isRead = await bus.hasRead(eventGroup(this.runtime, topic), topic, mark.positions);
    if (isRead) this.readTo.set(topic, mark.time);
    else this.marks.set(topic, mark);
    return isRead;
  }
}
