import type { ChannelStatus } from '../../../schemas/channel.js';
import { channelDefaults } from '../../../schemas/channel.js';
import { channelOfJob } from '../../../schemas/delivery.js';
import { messageOf } from '../../../schemas/errors.js';
import type { Access } from '../../../schemas/token.js';
import { sees } from '../../core/access/access.js';
import type { JobRow } from '../../core/jobs/job-row.js';
import { settingsOf } from '../../core/jobs/job-row.js';
import { dueInLanesOf } from '../../core/runs/queue/entries.js';
import { lanes } from '../../core/runs/queue/lanes.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';
import { StoreError } from '../../platform/store/store.js';
import { BreakerState } from './breaker-state.js';
import { channelOf, readChannelJobs } from './channels.js';

export function throwUnavailable(error: unknown): never {
  throw new StoreError(messageOf(error));
}

export async function channelStatusOf({ store, coordination }: Runtime, job: JobRow): Promise<ChannelStatus> {
  const channel = channelOf(settingsOf(job));
  const { failures, openFor } = channelDefaults;
  const now = await store.now();
  const breaker = await new BreakerState(coordination, channel).status(now).catch(throwUnavailable);
  const [queued] = await store.rows<{ count: number }>(
    sql`SELECT COUNT(*) AS count FROM belfry_queue WHERE ${dueInLanesOf(job.job, now)} OR lane_name = ${lanes.stopped(job.job)}`,
  );
  const failing = breaker.cause !== null;
  const status = { job: job.job, stopped: job.state !== 'active', failing, waiting: queued?.count ?? 0 };
  return { ...channel, breaker: { ...breaker, failures, openFor, ...channel.breaker }, ...status };
}

export async function channelStatuses(runtime: Runtime, access: Access): Promise<ChannelStatus[]> {
  const statuses: ChannelStatus[] = [];
  for (const job of await readChannelJobs(runtime.store)) {
    if (sees(access, 'channels', channelOfJob(job.job))) statuses.push(await channelStatusOf(runtime, job));
  }
  return statuses;
}
