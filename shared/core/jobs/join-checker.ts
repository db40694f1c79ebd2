import { toIso } from '../../../schemas/time.js';
import { isClock } from '../../../schemas/trigger.js';
import type { Schedule } from '../../base/schedule/schedule.js';
import type { Database } from '../../platform/store/store.js';
import type { Calendars } from './calendars.js';
import type { JobRow } from './job-row.js';
import { jobsTable, parentsOf, settingsOf } from './job-row.js';
import { fixedScheduleOf } from './plan.js';

/** Two steps pass a slot of the parent that has the fewest. So the first covers over a year of a daily one. */
const mostSteps = 1000;
/** Room for a Monday that is the first of the month, but not for a summer in which two zones differ. */
const usualSteps = 60;

/** When the schedules next meet, and whether that is as soon as anyone would have meant. */
function nextMeeting(schedules: Schedule[], from: number): { time: number; isSoon: boolean } | undefined {
  let time = from;
  for (let step = 0; step < mostSteps; step++) {
    const slots = schedules.map((schedule) => schedule.next(time - 1) ?? Number.POSITIVE_INFINITY);
    time = Math.max(...slots);
    if (time === Number.POSITIVE_INFINITY) return undefined;
    if (slots.every((slot) => slot === time)) return { time, isSoon: step < usualSteps };
  }
  return undefined;
}

function isEndless(job: JobRow): boolean {
  const { at, endAt } = settingsOf(job).trigger ?? {};
  return !at && !endAt;
}

/** Finds the children that wait for what will never come. Reads each job once. */
export class JoinChecker {
  private readonly jobs = new Map<string, JobRow | undefined>();

  constructor(
    private readonly database: Database,
    private readonly calendars: Calendars,
  ) {}

  /** Reads in a batch what the checks of these children would read one by one. */
  readParents(children: JobRow[]): Promise<void> {
    return this.read(children.flatMap(parentsOf));
  }

  /** Each with the time since when it has been missing. */
  async missingParents(child: JobRow): Promise<{ warning: string; since: number }[]> {
    await this.readParents([child]);
    return parentsOf(child)
      .filter((key) => !this.existing(key))
      .map((key) => ({
        warning: `It waits for the job "${key}", which does not exist. Add it, or take it out of after.jobs.`,
        since: Math.max(child.updatedAt, this.jobs.get(key)?.updatedAt ?? 0),
      }));
  }

  /** A slot's key is its time, and children inherit it. So all the clocks above a child must fire at the same instant. */
  async neverMeet(child: JobRow, now: number): Promise<string | undefined> {
    const clocks = await this.clocksAbove(child);
    if (clocks.length < 2) return undefined;
    const schedules: Schedule[] = [];
    for (const job of clocks) {
      const schedule = fixedScheduleOf(job, await this.calendars.find(settingsOf(job).trigger?.calendar));
      if (schedule) schedules.push(schedule);
    }
    // A pipeline whose clocks all end has done its work if they ever met.
    const from = clocks.some(isEndless) ? now : child.createdAt;
    // The slots of a fixed delay follow from its runs, and are no other job's.
    const meeting = schedules.length === clocks.length ? nextMeeting(schedules, from) : undefined;
    if (meeting?.isSoon) return undefined;
    const names = clocks.map(({ job }) => job).join(' and ');
    const [verdict, fact] = meeting
      ? ['cannot run for a long time', `do not meet until ${toIso(meeting.time)}`]
      : ['can never run', 'never meet'];
    const fix = 'Give them a common slot, or have one run after the other';
    return `It ${verdict}: it needs runs of its parents with the same key, but the slots of ${names} ${fact}. ${fix}.`;
  }

  private existing(key: string): JobRow | undefined {
    const job = this.jobs.get(key);
    return job?.state === 'deleted' ? undefined : job;
  }

  private async clocksAbove(child: JobRow): Promise<JobRow[]> {
    const ancestors = new Set<string>();
    for (let keys = parentsOf(child); keys.length > 0; ) {
      await this.read(keys);
      for (const key of keys) ancestors.add(key);
      keys = keys.flatMap((key) => parentsOf(this.existing(key))).filter((key) => !ancestors.has(key));
      keys = [...new Set(keys)];
    }
    return [...ancestors].flatMap((key) => this.existing(key) ?? []).filter((job) => isClock(settingsOf(job).trigger));
  }

  private async read(keys: string[]): Promise<void> {
    const unknown = keys.filter((key) => !this.jobs.has(key));
    for (const key of unknown) this.jobs.set(key, undefined);
    for (const job of await jobsTable.selectByKeys(this.database, unknown)) this.jobs.set(job.job, job);
  }
}
