import type { Runtime } from '../../platform/runtime/runtime.js';
import { isolatingFaults } from '../../platform/store/isolate.js';
import { sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { finish } from './finish.js';
import { failAlone } from './isolate.js';
import { dueInLane, lanes } from './lanes.js';
import { type RunRow, runsTable } from './run-row.js';
import { inUnitOfWork } from './settle.js';

const expiriesPerPass = 500;

export interface AttemptName {
  runId: number;
  attempt: number;
}

/** For each attempt that no longer owns its run, why. */
export type Losses = Map<AttemptName, string>;

function lossesAmong(attempts: AttemptName[], runs: RunRow[]): Losses {
  const byId = new Map(runs.map((run) => [run.id, run]));
  const losses: Losses = new Map();
  for (const name of attempts) {
    const run = byId.get(name.runId);
    if (run?.state === 'running' && run.attempt === name.attempt) continue;
    losses.set(name, run?.state === 'cancelled' ? 'The run was cancelled' : 'The run has passed out of this attempt');
  }
  return losses;
}

export async function checkLeases(database: Database, attempts: AttemptName[]): Promise<Losses> {
  const ids = attempts.map(({ runId }) => runId);
  return lossesAmong(attempts, await runsTable.selectByKeys(database, ids));
}

export function renewLeases(runtime: Runtime, attempts: AttemptName[]): Promise<Losses> {
  return inUnitOfWork(runtime, async (unit) => {
    const losses = lossesAmong(attempts, await unit.runs.lockIds(attempts.map(({ runId }) => runId)));
    for (const name of attempts) {
      const run = unit.runs.get(name.runId);
      if (!losses.has(name) && run?.resultDeadline === null) run.dueAt = unit.now + runtime.settings.lease;
    }
    return losses;
  });
}

function causeOfExpiry({ resultDeadline, dueAt, worker }: RunRow): string {
  if (resultDeadline === null) return `The worker ${worker} went silent, and its lease ran out`;
  return dueAt === resultDeadline ? 'No result came before the timeout' : 'No heartbeat came within heartbeatTimeout';
}

/** Ends the attempts whose lease or hand-over has run out, with an unknown outcome. Answers whether there may be more. */
export async function expireLeases(runtime: Runtime): Promise<boolean> {
  const { store } = runtime;
  const overdue = dueInLane(store.dialect, 'running', lanes.clock, await store.now(), expiriesPerPass);
  const found = await store.rows<Pick<RunRow, 'id' | 'job' | 'attempt'>>(
    sql`SELECT id, job, attempt FROM belfry_runs ${overdue}`,
  );
  if (found.length === 0) return false;
  const expire = (batch: typeof found): Promise<never[]> =>
    inUnitOfWork(runtime, async (unit) => {
      await unit.jobs.lockForEndings(batch.map(({ job }) => job));
      for (const run of await unit.runs.lockIds(batch.map(({ id }) => id))) {
        const isOverdue = run.state === 'running' && Number(run.dueAt) <= unit.now;
        if (isOverdue) await finish(unit, run, { kind: 'unknown', error: causeOfExpiry(run) });
      }
      return [];
    });
  await isolatingFaults(found, expire, (run, fault) => failAlone(runtime, run, fault).then(() => []));
  return found.length === expiriesPerPass;
}
