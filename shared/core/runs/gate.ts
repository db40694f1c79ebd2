import type { Runtime } from '../../platform/runtime/runtime.js';
import { chunks, sql, unionAll } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import { admit } from './admit.js';
import { failAlone, inHeadUnit } from './isolate.js';
import { lanes } from './queue/lanes.js';

const runsPerPass = 1000;

/** Those of the jobs that have runs waiting for topics to be read. */
export async function jobsAtGate(store: Store, keys: string[]): Promise<string[]> {
  const found: string[] = [];
  for (const chunk of chunks(keys, 100)) {
    const heads = chunk.map(
      (key) => sql`SELECT ${key} AS job FROM belfry_queue WHERE lane_name = ${lanes.gate(key)} LIMIT 1`,
    );
    found.push(...(await store.rows<{ job: string }>(unionAll(heads))).map(({ job }) => job));
  }
  return found;
}

/** Admits the job's runs that were due by `readUpTo`, the time past which its topics have been read. */
export async function openGate(runtime: Runtime, key: string, readUpTo: number): Promise<void> {
  for (let admitted: number | undefined = runsPerPass; admitted === runsPerPass; ) {
    admitted = await inHeadUnit(runtime, {
      limit: runsPerPass,
      lock: async ({ jobs, runs }, limit) => {
        await jobs.lockForRuns([key]);
        return runs.lockInLane({ lane: lanes.gate(key), dueBy: readUpTo, limit }, { skipLocked: true });
      },
      work: (unit, runs) => admit(unit, runs, { pastGate: true }).then(() => runs.length),
      onFault: (run, fault) => failAlone(runtime, run, fault),
    });
  }
}
