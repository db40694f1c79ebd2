import { type ClusterSession, cluster } from './belfry/cluster.js';
import { storedBytes } from './belfry/tables.js';
import type { BenchDatabase } from './database.js';
import type { Sizes } from './sizes.js';
import { runTrial, type Trial } from './trial.js';

async function binaryLogBytes(database: BenchDatabase): Promise<number> {
  return (await database.rows('SHOW BINARY LOGS')).reduce((sum, [, size]) => sum + Number(size), 0);
}

/** The bytes that a run of a burst costs MySQL, from its timer being sent to its outcome being stored. */
export async function storage(sizes: Sizes): Promise<Record<string, number>> {
  // Tables grow by whole pages and extents, which would show in a smaller burst.
  const count = 10 * sizes.burst;
  const bytes = async (trial: Trial<ClusterSession>): Promise<Record<string, number>> => {
    const { database } = trial.session;
    const [stored, logged] = [await storedBytes(database), await binaryLogBytes(database)];
    await trial.untilFinished(await trial.plan(count, (at) => trial.setTimers(count, () => at)));
    return {
      'binary log': ((await binaryLogBytes(database)) - logged) / count,
      'tables and indexes': ((await storedBytes(database)) - stored) / count,
    };
  };
  return (await runTrial(cluster(), sizes.warmUp, bytes)).result;
}
