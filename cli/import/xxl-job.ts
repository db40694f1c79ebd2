import { refusal, within } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { limits, truncate } from '../../schemas/limits.js';
import { poolSchema, type Routing } from '../../schemas/pool.js';
import { mailAddress } from '../../schemas/recipients.js';
import { formatDuration, longestDuration, toIso, toMillis } from '../../schemas/time.js';
import type { Trigger } from '../../schemas/trigger.js';
import { createSchedule } from '../../shared/base/schedule/schedule.js';
import { showTime } from '../output/time.js';
import { type ImportedJobs, slugOf } from './imported-jobs.js';
import { isOnClock, jobGraphOf } from './xxl-job-graph.js';
import type { XxlGroup, XxlJob, XxlTables } from './xxl-job-tables.js';

const routings: Record<string, Routing> = {
  ROUND: 'round-robin',
  SHARDING_BROADCAST: 'round-robin',
  RANDOM: 'random',
  CONSISTENT_HASH: 'consistent-hash',
  FAILOVER: 'failover',
};
const nearestRoutings: Record<string, Routing> = { FIRST: 'failover', LAST: 'failover', BUSYOVER: 'least-busy' };
const overlaps: Record<string, string> = { DISCARD_LATER: 'skip', COVER_EARLY: 'replace' };
/** The admin moves a job's stored time on this long before it fires, and counts a slot as missed this long after. */
const readAhead = 5000;
/** How often the admin looks for failures to retry. */
const retryDelay = '10s';
const mostCopies = 20;

function isBroadcast(job: XxlJob): boolean {
  return job.executor_route_strategy === 'SHARDING_BROADCAST';
}

function clockOf(
  { schedule_type: type, schedule_conf: conf, trigger_next_time: next }: XxlJob,
  timezone: string,
): Trigger | undefined {
  if (type === 'NONE') return undefined;
  if (type === 'CRON') return { cron: conf.trim(), dialect: 'quartz', timezone };
  if (type !== 'FIX_RATE' || !/^\s*\d{1,9}\s*$/.test(conf)) {
    throw refusal('invalid', '', `its schedule, ${type} "${truncate(conf, 80)}", is not one that XXL-JOB runs`);
  }
  // Its beat goes on from the stored time.
  return { every: formatDuration(1000 * Number(conf)), ...(next > 0 && { startAt: toIso(next) }) };
}

/** Says how the time that XXL-JOB has stored differs from Belfry's, if it does. */
function disagreement(
  { schedule_conf: expression, trigger_next_time: stored }: XxlJob,
  timezone: string,
  now: number,
): string | undefined {
  const schedule = createSchedule({
    rule: { kind: 'cron', expression: expression.trim(), dialect: 'quartz', timezone },
  });
  // The stored time lies in the past where the admin has been stopped.
  const ours = schedule.next(Math.min(stored - 1, now + 2 * readAhead));
  if (ours === stored) return undefined;
  const [there, here] = [stored, ours].map((time) => (time === null ? 'no time' : showTime(toIso(time), timezone)));
  return `XXL-JOB would fire it next at ${there}, but Belfry at ${here}. Check that --timezone is the zone of the admin's JVM`;
}

function workOf(job: XxlJob, group: XxlGroup | undefined, remark: (text: string) => void): Record<string, unknown> {
  const { executor_route_strategy: strategy, executor_fail_retry_count: retries, executor_timeout: seconds } = job;
  if (job.glue_type !== 'BEAN')
    throw refusal('invalid', '', `it is a ${job.glue_type} script, and Belfry sends only BEAN handlers`);
  if (!group) throw refusal('invalid', '', `its executor, ${job.job_group}, is not in xxl_job_group`);
  const routing = routings[strategy] ?? nearestRoutings[strategy] ?? 'round-robin';
  if (!routings[strategy]) remark(`the routing ${strategy || 'that it lacks'} becomes ${routing}`);
  if (retries > limits.retries) remark(`its ${retries} retries become ${limits.retries}`);
  const addresses = job.alarm_email.split(/[\s,;，；]+/).filter(Boolean);
  const to = addresses.filter((address) => mailAddress.safeParse(address).success);
  if (to.length < addresses.length) remark('its alarm_email has text that is not a mail address; that text is dropped');
  if (to.length > 0)
    remark('its alarm_email is in owner.to, and is used once owner.channel or BELFRY_ALERT_CHANNEL is a mail channel');
  const owner = { ...(job.author && { name: job.author }), ...(to.length > 0 && { to }) };
  return {
    name: truncate(job.job_desc, 200),
    handler: 'xxl-job',
    params: {
      app: group.app_name,
      handler: job.executor_handler.trim(),
      ...(job.executor_param && { argument: job.executor_param }),
      routing,
    },
    timeout:
      seconds > 0 && 1000 * seconds < toMillis(longestDuration) ? formatDuration(1000 * seconds) : longestDuration,
    retry: { delays: Array(Math.min(Math.max(retries, 0), limits.retries)).fill(retryDelay) },
    overlap: overlaps[job.executor_block_strategy] ?? 'queue',
    misfire: job.misfire_strategy === 'FIRE_ONCE_NOW' ? 'once' : 'skip',
    misfireAfter: formatDuration(readAhead),
    shards: isBroadcast(job) ? 'broadcast' : null,
    owner: Object.keys(owner).length > 0 ? owner : null,
  };
}

function addPools(groups: XxlGroup[], imported: ImportedJobs): void {
  const lists = new Map<string, Set<string>>();
  for (const { app_name: name, address_list: list, address_type: type, id } of groups) {
    if (groups.some((other) => other.app_name === name && other.id < id)) {
      imported.remark(undefined, `several executors have the app name ${name}, and become one pool`);
    }
    if (type !== 1) continue;
    const typed = list.split(',').map((address) => address.trim().replace(/\/+$/, ''));
    lists.set(name, new Set([...(lists.get(name) ?? []), ...typed.filter(Boolean)]));
  }
  for (const [name, members] of lists) {
    const pool = imported.attempt(undefined, () =>
      within(name, () => parse(poolSchema, { name, members: [...members] })),
    );
    if (pool) imported.pools.push(pool);
  }
}

/**
 * XXL-JOB starts a child after any one of its parents, and by its own clock as well. A Belfry job has one trigger, and
 * `after` waits for all its parents. So a child gets one job for each way in which it is started.
 */
export function importXxlJobs({ jobs, groups, now }: XxlTables, imported: ImportedJobs, timezone: string): void {
  if (jobs.length > limits.jobsPerFile) throw new Error(`It holds over ${limits.jobsPerFile} jobs`);
  const { inOrder, parents } = jobGraphOf(jobs, imported);
  const groupsById = new Map(groups.map((group) => [group.id, group]));
  const keys = new Map<number, string[]>();
  let agreed = 0;

  const add = (job: XxlJob): void => {
    const remark = (text: string): void => imported.remark(job.id, text);
    const group = groupsById.get(job.job_group);
    const work = workOf(job, group, remark);
    const ways = (parents.get(job.id) ?? []).flatMap((parent) => {
      if (!keys.has(parent.id)) remark(`its parent ${parent.id} is left out, and will not start it`);
      else if (isBroadcast(parent))
        remark(`it runs once, when every shard of job ${parent.id} has succeeded, and not after each`);
      return (keys.get(parent.id) ?? []).map((key) => ({
        tail: `.after-${parent.id}`,
        trigger: { after: { jobs: [key] } } as Trigger | undefined,
      }));
    });
    if (isOnClock(job) || ways.length === 0) ways.unshift({ tail: '', trigger: clockOf(job, timezone) });
    if (!isOnClock(job) && job.schedule_type !== 'NONE') {
      remark(
        ways[0]?.tail
          ? `its schedule "${job.schedule_conf}" is switched off, and is dropped for its parent`
          : 'it is stopped there, so you may want to leave it stopped',
      );
    }
    if (ways.length > mostCopies)
      remark(`it is started in ${ways.length} ways, and only the first ${mostCopies} are kept`);
    const stem = `${slugOf(group?.app_name ?? '').slice(0, 30)}.${slugOf(job.executor_handler).slice(0, 40) || 'job'}-${job.id}`;
    const added = ways
      .slice(0, mostCopies)
      .map(({ tail, trigger }, index) =>
        imported.add(index === 0 ? stem : stem + tail, { name: work.name, trigger, ...work }),
      );
    keys.set(job.id, added);
    if (added.length > 1)
      remark(`it is started in several ways, so it becomes ${added.join(' and ')}, which may overlap`);
    if (!isOnClock(job) || job.schedule_type !== 'CRON' || job.trigger_next_time <= 0) return;
    const difference = disagreement(job, timezone, now);
    if (difference) remark(difference);
    else agreed++;
  };

  for (const job of inOrder) imported.attempt(job.id, () => add(job));
  addPools(groups, imported);
  imported.remark(undefined, `cron jobs whose next time is the one that XXL-JOB has stored: ${agreed}`);
}
