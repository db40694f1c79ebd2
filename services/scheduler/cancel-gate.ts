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
 * Holds a due run with `cancelOn` until that topic has been read past its due time, so that an order is not closed
 * while its payment sits unread. Marks are in memory only: a new one is later, and so always safe.
 */
export class CancelGate {
  private readonly marks = new Map<string, Mark>();

  constructor(private readonly runtime: Runtime) {}

  /** Returns whether any run was waiting. */
  async runOnce(jobs: JobRow[]): Promise<boolean> {
    const topicByJob = new Map<string, string>();
    for (const job of jobs) {
      const topic = settingsOf(job).trigger?.event?.cancelOn?.topic;
      const isBehind = topicStartsOf(job).some((start) => start.topic === topic && start.behind);
      if (topic && !isBehind) topicByJob.set(job.job, topic);
    }
    const waiting = await jobsAtGate(this.runtime.store, [...topicByJob.keys()]);
    const topics = new Set(waiting.flatMap((key) => topicByJob.get(key) ?? []));
    await Promise.all(
      [...topics].map(async (topic) => {
        const time = await this.timeReadTo(topic);
        if (time === undefined) return;
        for (const key of waiting) if (topicByJob.get(key) === topic) await openGate(this.runtime, key, time);
      }),
    );
    return waiting.length > 0;
  }

  private async timeReadTo(topic: string): Promise<number | undefined> {
    const { store, bus } = this.runtime;
    // The time is taken first, so the positions hold every message sent by then.
    const mark = this.marks.get(topic) ?? { time: await store.now(), positions: await bus.positions(topic) };
    this.marks.delete(topic);
    if (await bus.hasRead(eventGroup(this.runtime, topic), topic, mark.positions)) return mark.time;
    this.marks.set(topic, mark);
    return undefined;
  }
}
