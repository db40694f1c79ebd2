import type { Page } from '../../schemas/messages.js';
import { type RecentRun, type Run, type RunFilter, runStates } from '../../schemas/run.js';
import { inScope, isDeliverySql, type Scope } from '../access/access.js';
import type { PageRequest } from '../store/page.js';
import { findNewestIds } from '../store/search.js';
import { allOf, chunks, type Sql, sql, unionAll } from '../store/sql.js';
import type { Database } from '../store/store.js';
import { presentRun } from './present-run.js';
import { runsTable } from './run-row.js';

/** The ids of the newest runs that match, below `cursor`. A `parent` must be within the scope. */
export async function findRunIds(
  database: Database,
  filter: RunFilter & Scope,
  page: PageRequest<number>,
): Promise<number[]> {
  const { job, state, key, parent, from, to } = filter;
  const scope = inScope(filter);
  const conditions = allOf(
    scope && (parent ? sql`(${scope} OR ${isDeliverySql})` : scope),
    job && sql`job = ${job}`,
    state && sql`state = ${state}`,
    key && sql`run_key = ${key}`,
    parent && sql`parent_id = ${Number(parent)}`,
    from && sql`scheduled_for >= ${Date.parse(from)}`,
    to && sql`scheduled_for <= ${Date.parse(to)}`,
  );
  const index = key ? 'runs_once' : parent ? 'runs_by_parent' : job && !from && !to ? 'runs_by_job' : undefined;
  if (!index) return findNewestIds(database, runsTable.name, conditions, page);
  const { limit, cursor } = page;
  const newest = (more?: Sql): Sql =>
    sql`SELECT id FROM belfry_runs ${database.dialect.useIndex(index)}
        WHERE ${allOf(conditions, more, cursor !== undefined && sql`id < ${cursor}`)} ORDER BY id DESC LIMIT ${limit}`;
  // The index by job is in order of id within each state, so the newest of every state are merged.
  const merged = (): Sql =>
    sql`${unionAll(runStates.map((each) => newest(sql`state = ${each}`)))} ORDER BY id DESC LIMIT ${limit}`;
  const rows = await database.rows<{ id: number }>(index === 'runs_by_job' && !state ? merged() : newest());
  return rows.map(({ id }) => id);
}

export async function listRuns(
  database: Database,
  filter: RunFilter & Scope,
  page: PageRequest<number>,
): Promise<Page<Run>> {
  const ids = await findRunIds(database, filter, { ...page, limit: page.limit + 1 });
  if (ids.length === 0) return { items: [], nextCursor: null };
  const rest = sql`${database.dialect.usePrimaryKey} WHERE id IN (${ids}) ORDER BY id DESC`;
  const found = await runsTable.selectPage(database, rest, page.limit, ['input', 'output', 'progress']);
  return { ...found, items: found.items.map(presentRun) };
}

/** Waiting and cancelled timers would crowd out all that says how a job is doing. */
const tellingStates = ['running', 'retrying', 'unconfirmed', 'succeeded', 'failed', 'skipped'] as const;
// SQLite takes 500 parts in a UNION.
const jobsPerStatement = 50;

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
