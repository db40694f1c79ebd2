import type { ChannelStatus } from '../../../schemas/channel.js';
import { channelOfJob } from '../../../schemas/delivery.js';
import type { BreakerStatus } from '../../../schemas/flow.js';
import { breakerDefaults } from '../../../schemas/flow.js';
import type { Access } from '../../../schemas/token.js';
import { sees } from '../../core/access/access.js';
import { breakerName } from '../../core/jobs/flow.js';
import type { JobRow } from '../../core/jobs/job-row.js';
import { settingsOf } from '../../core/jobs/job-row.js';
import { asOfJob, breakerStatusOf } from '../../core/runs/limits/breaker.js';
import { readBreaker, readLimits } from '../../core/runs/limits/limit-set.js';
import { dueInLanesOf } from '../../core/runs/queue/entries.js';
import { lanes } from '../../core/runs/queue/lanes.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import { channelOf, readChannelJobs } from './channels.js';

/** Each channel's breaker, by the channel's name. */
export async function readBreakers(store: Store): Promise<[string, BreakerStatus][]> {
  const [jobs, now] = [await readChannelJobs(store), await store.now()];
  const stateOf = await readLimits(
    store,
    jobs.map(({ job }) => breakerName(job)),
  );
  return jobs.map((job) => [channelOfJob(job.job), breakerStatusOf(asOfJob(stateOf(breakerName(job.job)), job), now)]);
}

export async function channelStatusOf({ store }: Runtime, job: JobRow): Promise<ChannelStatus> {
  const channel = channelOf(settingsOf(job));
  const now = await store.now();
  const breaker = breakerStatusOf(await readBreaker(store, job), now);
  const [queued] = await store.rows<{ count: number }>(
    sql`SELECT COUNT(*) AS count FROM belfry_queue WHERE ${dueInLanesOf(job.job, now)} OR lane_name = ${lanes.stopped(job.job)}`,
  );
  const failing = breaker.cause !== null;
  const status = { job: job.job, stopped: job.state !== 'active', failing, waiting: queued?.count ?? 0 };
  return { ...channel, breaker: { ...breaker, ...breakerDefaults, ...channel.breaker }, ...status };
}

export async function channelStatuses(runtime: Runtime, access: Access): Promise<ChannelStatus[]> {
  const statuses: ChannelStatus[] = [];
  for (const job of await readChannelJobs(runtime.store)) {
    if (sees(access, 'channels', channelOfJob(job.job))) statuses.push(await channelStatusOf(runtime, job));
  }
  return statuses;
}
