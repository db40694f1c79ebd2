import type { Page } from '../../../schemas/messages.js';
import type { Language } from '../../../schemas/report.js';
import { type RecentRun, type Run, type RunFilter, runStates } from '../../../schemas/run.js';
import type { PageRequest } from '../../platform/store/page.js';
import { findNewestIds, selectIds } from '../../platform/store/search.js';
import { allOf, chunks, type Sql, sql, unionAll } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import type { Scope } from '../access/access.js';
import { hasParentIn, inScope, reaches } from '../access/access.js';
import { isSystemJobSql } from '../access/system-jobs.js';
import { presentRun } from './present-run.js';
import { runsTable } from './run-row.js';

// SQLite takes 500 parts in a UNION.
const jobsPerStatement = 50;

/** The jobs that a filter leaves, deleted ones too, unless they are more than one statement can take. */
async function fewJobs(database: Database, filter: RunFilter & Scope): Promise<string[] | undefined> {
  if (filter.job) return reaches(filter, filter.job) ? [filter.job] : [];
  const scope = inScope(filter);
  if (!scope) return undefined;
  const rows = await database.rows<{ job: string }>(
    sql`SELECT job FROM belfry_jobs WHERE ${scope} LIMIT ${jobsPerStatement + 1}`,
  );
  return rows.length > jobsPerStatement ? undefined : rows.map(({ job }) => job);
}

function matching({ job, state, key, parent, from, to }: RunFilter): Sql {
  return allOf(
    job && sql`job = ${job}`,
    state && sql`state = ${state}`,
    key && sql`run_key = ${key}`,
    parent && sql`parent_id = ${Number(parent)}`,
    from && sql`scheduled_for >= ${Date.parse(from)}`,
    to && sql`scheduled_for <= ${Date.parse(to)}`,
  );
}

function newestIn({ dialect }: Database, index: string, where: Sql, { limit, cursor }: PageRequest<number>): Sql {
  return sql`SELECT id FROM belfry_runs ${dialect.useIndex(index)}
             WHERE ${allOf(where, cursor !== undefined && sql`id < ${cursor}`)} ORDER BY id DESC LIMIT ${limit}`;
}

async function findInScope(
  database: Database,
  filter: RunFilter & Scope,
  page: PageRequest<number>,
): Promise<number[]> {
  const { state, key, parent, from, to } = filter;
  const scope = inScope(filter);
  const conditions = allOf(scope && (parent ? sql`(${scope} OR ${isSystemJobSql})` : scope), matching(filter));
  const newest = (index: string, where: Sql): Sql => newestIn(database, index, where, page);
  if (key || parent) return selectIds(database, newest(key ? 'runs_once' : 'runs_by_parent', conditions));
  if (from || to) return findNewestIds(database, runsTable.name, conditions, page);
  const jobs = await fewJobs(database, filter);
  if (!jobs) return findNewestIds(database, runsTable.name, conditions, page, scope && 'runs_by_job');
  // The index by job is in order of id within each job and state, so the newest of each pair are merged.
  const parts = jobs.flatMap((each) =>
    (state ? [state] : runStates).map((one) => newest('runs_by_job', sql`job = ${each} AND state = ${one}`)),
  );
  return parts.length === 0 ? [] : selectIds(database, sql`${unionAll(parts)} ORDER BY id DESC LIMIT ${page.limit}`);
}

/** A team's runs of system jobs that need a person. The others are too many to sift, and are found under their parent. */
async function findTroubledSystemRuns(
  database: Database,
  filter: RunFilter & Scope,
  page: PageRequest<number>,
): Promise<number[]> {
  const scope = inScope(filter);
  if (!scope || filter.parent || (filter.state !== 'failed' && filter.state !== 'unconfirmed')) return [];
  const jobs = await database.rows<{ job: string }>(sql`SELECT job FROM belfry_jobs WHERE ${isSystemJobSql}`);
  if (jobs.length === 0) return [];
  const conditions = allOf(sql`job IN (${jobs.map(({ job }) => job)})`, matching(filter), hasParentIn(scope));
  return selectIds(database, newestIn(database, 'runs_by_job', conditions, page));
}

/** The ids of the newest runs that match, below `cursor`. A `parent` must be within the scope. */
export async function findRunIds(
  database: Database,
  filter: RunFilter & Scope,
  page: PageRequest<number>,
): Promise<number[]> {
  const ids = [
    ...(await findInScope(database, filter, page)),
    ...(await findTroubledSystemRuns(database, filter, page)),
  ];
  return ids.sort((left, right) => right - left).slice(0, page.limit);
}

export async function listRuns(
  database: Database,
  filter: RunFilter & Scope,
  page: PageRequest<number> & { language?: Language | undefined },
): Promise<Page<Run>> {
  const ids = await findRunIds(database, filter, { ...page, limit: page.limit + 1 });
  if (ids.length === 0) return { items: [], nextCursor: null };
  const rest = sql`${database.dialect.usePrimaryKey} WHERE id IN (${ids}) ORDER BY id DESC`;
  const found = await runsTable.selectPage(database, rest, page.limit, ['input', 'output', 'progress']);
  return { ...found, items: found.items.map((run) => presentRun(run, page.language)) };
}

/** Waiting and cancelled timers would crowd out all that says how a job is doing. */
const tellingStates = ['running', 'retrying', 'unconfirmed', 'succeeded', 'failed', 'skipped'] as const;

/** The newest runs of each job, from the index alone. */
export async function recentRuns(database: Database, jobs: string[], count: number): Promise<Map<string, RecentRun[]>> {
  const byJob = new Map(jobs.map((job): [string, RecentRun[]] => [job, []]));
  for (const chunk of chunks(jobs, jobsPerStatement)) {
    const newest = chunk.flatMap((job) =>
      tellingStates.map(
        (state) => sql`SELECT id, job, state FROM belfry_runs ${database.dialect.useIndex('runs_by_job')}
                       WHERE job = ${job} AND state = ${state} ORDER BY id DESC LIMIT ${count}`,
      ),
    );
    const rows = await database.rows<{ id: number; job: string; state: Run['state'] }>(unionAll(newest));
    for (const { id, job, state } of rows.sort((left, right) => right.id - left.id)) {
      const runs = byJob.get(job);
      if (runs && runs.length < count) runs.push({ id: String(id), state });
    }
  }
  return byJob;
}
