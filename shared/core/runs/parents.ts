import type { RunSource, RunState } from '../../../schemas/run.js';
import type { Trigger } from '../../../schemas/trigger.js';
import { chunks, sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { jobsTable, settingsOf } from '../jobs/job-row.js';
import { isFinal } from './transitions.js';

export interface ParentRun {
  id: number;
  job: string;
  source: RunSource;
  runKey: string;
  generation: number;
  shard: number;
  state: RunState;
  attempt: number;
  scheduledFor: number;
  error: string | null;
  traceparent: string | null;
  outputLength: number;
  outputFault: string | null;
}

export interface Join {
  /** The runs that count, of the parents that have ended. */
  ended: ParentRun[];
  /** Those of them that did not end as the child asks. */
  unmet: ParentRun[];
  /** The parents that have not ended. */
  pending: string[];
}

/** The runs of these jobs under these keys, by key. */
export async function readParentRuns(
  database: Database,
  jobs: string[],
  runKeys: string[],
): Promise<Map<string, ParentRun[]>> {
  const byKey = new Map(runKeys.map((runKey): [string, ParentRun[]] => [runKey, []]));
  for (const keys of chunks([...byKey.keys()])) {
    const runs = await database.rows<ParentRun>(
      sql`SELECT id, job, source, run_key AS runKey, generation, shard, state, attempt, scheduled_for AS scheduledFor, error, traceparent,
            COALESCE(OCTET_LENGTH(output), 0) AS outputLength, output_fault AS outputFault
          FROM belfry_runs ${database.dialect.useIndex('runs_by_key')}
          WHERE run_key IN (${keys}) AND job IN (${jobs}) ORDER BY run_key, job, source, generation, shard`,
    );
    for (const run of runs) byKey.get(run.runKey)?.push(run);
  }
  return byKey;
}

/** Whether an ancestor of this run's job has a later generation of its key, up to `generation`. */
export async function isOutdated(database: Database, run: ParentRun, generation: number): Promise<boolean> {
  if (run.source !== 'after' || run.generation >= generation) return false;
  const ancestors = new Set<string>();
  for (let keys = [run.job]; keys.length > 0; ) {
    const parents = (await jobsTable.selectByKeys(database, keys)).flatMap(
      (job) => settingsOf(job).trigger?.after?.jobs ?? [],
    );
    keys = parents.filter((key) => !ancestors.has(key));
    for (const key of keys) ancestors.add(key);
  }
  const runs = ancestors.size > 0 ? (await readParentRuns(database, [...ancestors], [run.runKey])).get(run.runKey) : [];
  return Boolean(runs?.some((each) => each.generation > run.generation && each.generation <= generation));
}

/** How far the runs of one key have come towards starting a child. Each parent's latest up to `generation` counts. */
export function judgeJoin(
  { jobs, on = 'succeeded' }: NonNullable<Trigger['after']>,
  runs: ParentRun[],
  generation = Number.POSITIVE_INFINITY,
): Join {
  const isMet = (run: ParentRun): boolean =>
    run.state === 'succeeded' || (on === 'finished' && isFinal(run) && run.attempt > 0);
  const join: Join = { ended: [], unmet: [], pending: [] };
  for (const job of new Set(jobs)) {
    const soFar = runs.filter((run) => run.job === job && run.generation <= generation);
    const latest = soFar.reduce((most, run) => Math.max(most, run.generation), 0);
    const own = soFar.filter((run) => run.generation === latest);
    // A parent may have the key from two sources, as when a slot that failed is run by hand. Either will do.
    const groups = [...new Set(own.map((run) => run.source))].map((each) => own.filter((run) => run.source === each));
    const counted = groups.find((group) => group.every(isMet)) ?? (own.every(isFinal) ? groups[0] : undefined);
    if (!counted) join.pending.push(job);
    join.ended.push(...(counted ?? []));
  }
  join.unmet = join.ended.filter((run) => !isMet(run));
  return join;
}
