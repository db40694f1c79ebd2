import type { JobSettings } from '../../../schemas/job.js';
import { toMillis } from '../../../schemas/time.js';
import { Calendars } from '../../core/jobs/calendars.js';
import { jobsTable } from '../../core/jobs/job-row.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { lastMarks, marksSince } from '../reports/reports.js';
import { Memory, renewAfter } from './memory.js';
import { type DigestParams, digestDefaults } from './params.js';
import { firstEditionSince, lateArrival, Windows } from './window.js';

/** What earlier editions mean for the next. */
export interface History {
  windows: Windows;
  memory: Memory;
}

type Job = Pick<JobSettings, 'key' | 'trigger'>;

async function sinceCreation({ store, settings }: Runtime, { key, trigger }: Job, plannedAt: number): Promise<number> {
  const [row] = await jobsTable.selectByKeys(store, [key]);
  // Before the retention there may have been editions, whose stories are forgotten.
  const createdAt = Math.max(row?.createdAt ?? plannedAt, plannedAt - settings.reportRetention);
  return firstEditionSince(trigger, await new Calendars(store).find(trigger?.calendar), { createdAt, plannedAt });
}

export async function readHistory(
  runtime: Runtime,
  job: Job,
  params: DigestParams,
  plannedAt: number,
): Promise<History> {
  const latest = await lastMarks(runtime.store, job.key);
  const last = Math.min(latest?.plannedAt ?? plannedAt, plannedAt);
  const remember = toMillis(params.remember ?? digestDefaults.remember);
  // With no memory, a second look at the last edition's time would repeat its stories.
  const overlap = remember === 0 ? 0 : lateArrival;
  const since = latest ? last - overlap : await sinceCreation(runtime, job, plannedAt);
  const windows = new Windows(params, plannedAt, since, latest?.marks);
  if (remember === 0) return { windows, memory: new Memory() };
  const remembered = plannedAt - Math.max(remember, windows.reach);
  const editions = await marksSince(runtime.store, job.key, Math.min(remembered, last - renewAfter));
  return { windows, memory: new Memory(editions, remembered) };
}
