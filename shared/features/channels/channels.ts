import type { Channel } from '../../../schemas/channel.js';
import { deliveryJobOf, deliveryJobPrefix } from '../../../schemas/delivery.js';
import { type Refusal, refusal } from '../../../schemas/errors.js';
import type { JobSettings } from '../../../schemas/job.js';
import { type JobRow, jobsTable, settingsOf } from '../../core/jobs/job-row.js';
import { findJob } from '../../core/jobs/read-jobs.js';
import { type Sql, sql, startsWith } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';

export function noSuchChannel(name: string): Refusal {
  return refusal('not-found', 'channel', `there is no channel "${name}"; add it under "channels" in a belfry file`);
}

/** The channel that a delivery job stands for, with its secrets unfilled. */
export function channelOf({ params }: JobSettings): Channel {
  const { name, type, url, ...rest } = params as Channel;
  return { name, type, url, ...rest };
}

export function readChannelJobs(database: Database, condition: Sql = sql`state <> 'deleted'`): Promise<JobRow[]> {
  const isChannel = startsWith(sql`job`, deliveryJobPrefix);
  return jobsTable.select(
    database,
    sql`${database.dialect.usePrimaryKey} WHERE ${isChannel} AND ${condition} ORDER BY job`,
  );
}

export async function readChannels(database: Database): Promise<Channel[]> {
  return (await readChannelJobs(database)).map((job) => channelOf(settingsOf(job)));
}

export async function readChannelJob(database: Database, name: string): Promise<JobRow> {
  const job = await findJob(database, deliveryJobOf(name));
  if (!job || job.state === 'deleted') throw noSuchChannel(name);
  return job;
}
