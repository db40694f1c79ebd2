import type { RunSource, RunState } from '../../../schemas/run.js';
import type { Trigger } from '../../../schemas/trigger.js';
import { chunks, sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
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

/** The runs of these jobs under these keys, by key. Of each job and source, only the latest generation. */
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
          WHERE run_key IN (${keys}) AND job IN (${jobs}) ORDER BY run_key, job, source, generation DESC, shard`,
    );
    for (const run of runs) {
      const last = byKey.get(run.runKey)?.at(-1);
      const isOlder = last?.job === run.job && last.source === run.source && last.generation > run.generation;
      if (!isOlder) byKey.get(run.runKey)?.push(run);
    }
  }
  return byKey;
}

/** How far the runs of one key have come towards starting a child. */
export function judgeJoin({ jobs, on = 'succeeded' }: NonNullable<Trigger['after']>, runs: ParentRun[]): Join {
  const isMet = (run: ParentRun): boolean =>
    run.state === 'succeeded' || (on === 'finished' && isFinal(run) && run.attempt > 0);
  const join: Join = { ended: [], unmet: [], pending: [] };
  for (const job of new Set(jobs)) {
    // A parent may have the key from two sources, as when a slot that failed is run by hand. Either will do.
    const own = runs.filter((run) => run.job === job);
    const groups = [...new Set(own.map((run) => run.source))].map((each) => own.filter((run) => run.source === each));
    const counted = groups.find((group) => group.every(isMet)) ?? (own.every(isFinal) ? groups[0] : undefined);
    if (!counted) join.pending.push(job);
    join.ended.push(...(counted ?? []));
  }
  join.unmet = join.ended.filter((run) => !isMet(run));
  return join;
}
