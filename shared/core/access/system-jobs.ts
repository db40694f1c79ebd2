import { sql, startsWith } from '../../platform/store/sql.js';

/**
 * A system job is one that a feature keeps for itself. Users can only stop and start it, and no list of jobs shows it.
 * Its runs are of every team, so each belongs with the run that spawned it.
 */
export const systemPrefix = 'belfry.';

export function isSystemJob(job: string): boolean {
  return job.startsWith(systemPrefix);
}

/** The same, as a condition on the column `job`. */
export const isSystemJobSql = startsWith(sql`job`, systemPrefix);
