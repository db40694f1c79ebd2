import { type Refusal, refusal } from '../../schemas/errors.js';
import type { Page } from '../../schemas/messages.js';
import { type Attempt, type LogLine, type Run, type RunDetail, type RunFilter, runStates } from '../../schemas/run.js';
import { toIso, toIsoOrNull } from '../../schemas/time.js';
import { type PageRequest, pageOf } from '../store/page.js';
import { allOf, type Sql, sql, unionAll } from '../store/sql.js';
import type { Database } from '../store/store.js';
import { presentRun } from './present-run.js';
import { attemptsTable, logsTable, type RunRow, runsTable } from './run-row.js';

export function noSuchRun(id: number | string): Refusal {
  return refusal('not-found', 'runId', `there is no run ${id}; it may be older than the history that is kept`);
}

/** The ids of the newest runs that match, below `cursor`. */
export async function findRunIds(
  database: Database,
  { job, state, key, from, to }: RunFilter,
  { limit, cursor }: PageRequest<number>,
): Promise<number[]> {
  const conditions = allOf(
    job && sql`job = ${job}`,
    state && sql`state = ${state}`,
    key && sql`run_key = ${key}`,
    from && sql`scheduled_for >= ${Date.parse(from)}`,
    to && sql`scheduled_for <= ${Date.parse(to)}`,
    cursor !== undefined && sql`id < ${cursor}`,
  );
  const newest = (index: Sql, more: Sql = sql``): Sql =>
    sql`SELECT id FROM belfry_runs ${index} WHERE ${conditions} ${more} ORDER BY id DESC LIMIT ${limit}`;
  const { useIndex } = database.dialect;
  // The index by job is in order of id within each state, so the newest of every state are merged.
  const eachState = (state ? [state] : runStates).map((each) =>
    newest(useIndex('runs_by_job'), sql`AND state = ${each}`),
  );
  const byJob = sql`${unionAll(eachState)} ORDER BY id DESC LIMIT ${limit}`;
  const rows = await database.rows<{ id: number }>(key ? newest(useIndex('runs_once')) : job ? byJob : newest(sql``));
  return rows.map(({ id }) => id);
}

export async function listRuns(database: Database, filter: RunFilter, page: PageRequest<number>): Promise<Page<Run>> {
  const ids = await findRunIds(database, filter, { ...page, limit: page.limit + 1 });
  if (ids.length === 0) return { items: [], nextCursor: null };
  const rest = sql`${database.dialect.usePrimaryKey} WHERE id IN (${ids}) ORDER BY id DESC`;
  const found = await runsTable.selectPage(database, rest, page.limit, ['input', 'output', 'progress']);
  return { ...found, items: found.items.map(presentRun) };
}

async function readRunRow(database: Database, id: number): Promise<RunRow> {
  const [run] = await runsTable.selectByKeys(database, [id], { payloads: true });
  if (!run) throw noSuchRun(id);
  return run;
}

export async function readRun(database: Database, id: number): Promise<RunDetail> {
  const run = await readRunRow(database, id);
  const recorded = await attemptsTable.select(database, sql`WHERE run_id = ${id} ORDER BY id`);
  const { state: outcome } = run;
  const latest =
    outcome === 'running' || outcome === 'succeeded' ? [{ ...run, outcome, error: null, stack: null }] : [];
  // A late result takes the place of the unknown outcome that was recorded for its attempt.
  const attempts = new Map<number, Attempt>();
  for (const { attempt, worker, startedAt, finishedAt, outcome, error, stack } of [...recorded, ...latest]) {
    const times = { startedAt: toIsoOrNull(startedAt), finishedAt: toIsoOrNull(finishedAt) };
    attempts.set(attempt, { attempt, worker, ...times, outcome, error, stack });
  }
  return { ...presentRun(run), attempts: [...attempts.values()] };
}

export async function readLogs(
  database: Database,
  runId: number,
  { limit, cursor = 0 }: PageRequest<number>,
): Promise<Page<LogLine>> {
  const rows = await logsTable.select(
    database,
    sql`WHERE run_id = ${runId} AND id > ${cursor} ORDER BY id LIMIT ${limit + 1}`,
  );
  if (rows.length === 0) await readRunRow(database, runId);
  return pageOf(
    rows,
    limit,
    ({ id }) => id,
    ({ id, attempt, loggedAt, level, line }) => ({ id: String(id), attempt, at: toIso(loggedAt), level, text: line }),
  );
}

export async function previousSuccess(database: Database, { id, job, shard }: RunRow): Promise<Run | null> {
  const [run] = await runsTable.select(
    database,
    sql`${database.dialect.useIndex('runs_by_job')}
        WHERE job = ${job} AND state = 'succeeded' AND shard = ${shard} AND id <> ${id} ORDER BY id DESC LIMIT 1`,
    { payloads: true },
  );
  return run ? presentRun(run) : null;
}

export async function countRuns(database: Database, state: Run['state']): Promise<number> {
  const [row] = await database.rows<{ count: number }>(
    sql`SELECT COUNT(*) AS count FROM belfry_runs WHERE state = ${state}`,
  );
  return row?.count ?? 0;
}

/** The row that stands for the missed slots around a time, if there is one. Its key is their first and last. */
export async function findMissedStretch(database: Database, job: string, time: number): Promise<Run | undefined> {
  const [run] = await runsTable.select(
    database,
    sql`WHERE job = ${job} AND state = 'skipped' AND source = 'slot' AND scheduled_for <= ${time}
        AND SUBSTR(run_key, ${toIso(time).length + 2}) >= ${toIso(time)} ORDER BY id DESC LIMIT 1`,
  );
  return run && presentRun(run);
}
