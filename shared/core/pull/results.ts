import type { AttemptResult } from '../../../schemas/attempts.js';
import { jobKey } from '../../../schemas/fields.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { isolatingFaults } from '../../platform/store/isolate.js';
import { idList, sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { reaches } from '../access/access.js';
import { applyReports, lockReported } from '../runs/attempt-report.js';
import { type Claim, lockOf } from '../runs/claim.js';
import { failAlone } from '../runs/isolate.js';
import type { RateMove } from '../runs/limits/after-attempt.js';
import type { RunRow } from '../runs/run-row.js';
import { inBatchUnit } from '../runs/settle.js';
import type { UnitOfWork } from '../runs/unit-of-work.js';
import type { LockKeeper } from '../worker/lock-keeper.js';
import { type Caller, lockHolder, mayReport } from './caller.js';
import { entriesOf } from './entries.js';
import type { Held } from './late-starts.js';
import { maySpawn, outcomeOf } from './outcome.js';

export interface CallersResult {
  caller: Caller;
  result: AttemptResult;
  /** If this process still has it. */
  claim: Claim | undefined;
  rateMove: RateMove | undefined;
}

/** What never changes of a run, and must be known before it is locked. */
type Origin = Pick<RunRow, 'job' | 'traceparent'>;
type Located = CallersResult & Origin & { runId: number };

/** Leaves out those whose runs do not exist for their callers. */
async function locate(database: Database, all: CallersResult[]): Promise<Located[]> {
  const ids = all.flatMap(({ claim, result }) => (claim ? [] : Number(result.runId)));
  const read = sql`SELECT id, job, traceparent FROM belfry_runs WHERE id IN (${idList(ids)})`;
  const rows = ids.length > 0 ? await database.rows<Origin & { id: number }>(read) : [];
  const origins = new Map(rows.map((row) => [row.id, row]));
  return all.flatMap(({ caller, result, claim, rateMove }) => {
    const runId = Number(result.runId);
    const { job, traceparent } = claim?.run ?? origins.get(runId) ?? {};
    return job && reaches(caller.access, job) ? { caller, result, claim, rateMove, runId, job, traceparent } : [];
  });
}

function jobsSpawnedBy({ caller, result: { spawns = [] } }: Located): string[] {
  return [...new Set(spawns.map(({ job }) => job))].filter(
    (job) => maySpawn(caller, job) && jobKey.safeParse(job).success,
  );
}

/** Answers those that were accepted. */
async function applyResults(unit: UnitOfWork, locks: LockKeeper, all: Located[]): Promise<AttemptResult[]> {
  const { runtime, transaction, now } = unit;
  await unit.jobs.lockForEndings([...new Set([...all.map(({ job }) => job), ...all.flatMap(jobsSpawnedBy)])]);
  await lockReported(unit, all);
  const own: (Located & Held)[] = [];
  for (const each of all) {
    const [run, { attempt }] = [unit.runs.get(each.runId), each.result];
    if (run && (await mayReport(transaction, each.caller, { job: unit.jobs.of(run), run, attempt })))
      own.push({ ...each, run, settings: unit.policyOf(run) });
  }
  // Before the commit, or the job's next run could find its lock still held.
  const free = own.flatMap(({ settings, run, result }) =>
    result.stillRunning ? [] : (lockOf(lockHolder, settings, run, result.attempt) ?? []),
  );
  await Promise.all(free.map((lock) => locks.release(lock)));
  const entries = await entriesOf(
    transaction,
    own.map(({ result }) => result),
  );
  const reports = own.map(({ caller, result, claim, rateMove, runId, job, traceparent, run, settings }, index) => {
    const outcome = outcomeOf(caller, result, result.spawns ? { ...run, traceparent } : run, settings, now);
    return { runId, job, attempt: result.attempt, claim, rateMove, outcome, ...entries[index] };
  });
  const accepted = await applyReports(unit, reports);
  transaction.afterCommit(() => {
    for (const [index, { run, settings }] of own.entries()) {
      const kind = accepted[index] && reports[index]?.outcome.kind;
      if (kind) runtime.metrics.observeDuration(settings.queue, kind, now - Number(run.startedAt));
    }
  });
  return own.flatMap(({ result }, index) => (accepted[index] ? result : []));
}

/** Answers, for each result, whether its attempt still had the say. A bad one fails alone. */
export async function storeResults(runtime: Runtime, locks: LockKeeper, all: CallersResult[]): Promise<boolean[]> {
  const located = await locate(runtime.store, all);
  const accepted = new Set(
    await isolatingFaults(
      located,
      (batch) => inBatchUnit(runtime, batch, (unit) => applyResults(unit, locks, batch)),
      ({ runId: id, job, result: { attempt } }, fault) =>
        failAlone(runtime, { id, job, attempt }, fault).then(() => []),
    ),
  );
  return all.map(({ result }) => accepted.has(result));
}
