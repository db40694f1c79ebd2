import type { ConditionKind } from '../../../schemas/alert.js';
import { limits, truncate } from '../../../schemas/limits.js';
import { jobsTable } from '../../core/jobs/job-row.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { chunks, sql } from '../../platform/store/sql.js';
import type { Transaction } from '../../platform/store/store.js';
import { TrackedRows } from '../../platform/store/tracked-rows.js';
import { ensureOpenIncident, incidentsTable, planNextStep } from './incident.js';
/** A problem that a check found with a job. */
export interface Condition {
  job: string;
  /** With the fix. It must read the same for as long as nothing changes. */
  cause: string;
  runId?: number;
  /** When it last grew worse. Default: when its cause last changed. */
  at?: number;
}

/** Finds every job that has one kind of problem now. `affected` are those that had it at the last check. */
export type Check = (runtime: Runtime, now: number, affected: ReadonlySet<string>) => Promise<Condition[]>;

function subjectOf(job: string, kind: ConditionKind): string {
  return `${job}/${kind}`;
}

async function record(
  transaction: Transaction,
  kind: ConditionKind,
  changes: [job: string, found: Condition | undefined][],
): Promise<void> {
  const { now, dialect } = transaction;
  const jobs = await jobsTable.selectByKeys(
    transaction,
    changes.map(([job]) => job),
  );
  const halted = new Set(jobs.filter(({ state }) => state !== 'active').map(({ job }) => job));
  const subjects = changes.map(([job]) => subjectOf(job, kind));
  const tracked = new TrackedRows(incidentsTable, transaction);
  for (const row of await incidentsTable.selectByKeys(transaction, subjects, { lock: dialect.lock('update') }))
    tracked.adopt(row);
  const forgotten: string[] = [];
  for (const [job, found] of changes) {
    const subject = subjectOf(job, kind);
    const known = tracked.get(subject);
    if (found) {
      const incident = ensureOpenIncident(tracked, known, { subject, job, sender: null, kind }, now);
      Object.assign(incident, {
        cause: found.cause,
        runId: found.runId ?? null,
        troubledAt: found.at ?? now,
        recoveredAt: null,
      });
      planNextStep(incident);
    } else if (known?.toldAt === null || halted.has(job)) {
      // Nobody has heard of it, or its job was stopped, which is no recovery.
      forgotten.push(subject);
    } else if (known) {
      known.recoveredAt ??= now;
      planNextStep(known);
    }
  }
  await tracked.save();
  await incidentsTable.delete(transaction, forgotten);
}

/** Runs a check, and opens and ends incidents to match. While nothing changes, it writes nothing. */
export async function runCheck(runtime: Runtime, kind: ConditionKind, check: Check): Promise<void> {
  const { store } = runtime;
  const open = await store.rows<{ job: string; cause: string }>(
    sql`SELECT job, cause FROM belfry_incidents WHERE kind = ${kind} AND closed_at IS NULL AND recovered_at IS NULL`,
  );
  const causes = new Map(open.map(({ job, cause }) => [job, cause]));
  const conditions = await check(runtime, await store.now(), new Set(causes.keys()));
  const found = new Map(
    conditions.map((each) => [each.job, { ...each, cause: truncate(each.cause, limits.errorLength) }]),
  );
  const changed = [...new Set([...causes.keys(), ...found.keys()])].filter(
    (job) => causes.get(job) !== found.get(job)?.cause,
  );
  for (const jobs of chunks(changed)) {
    await store.transaction((transaction) =>
      record(
        transaction,
        kind,
        jobs.map((job) => [job, found.get(job)]),
      ),
    );
  }
}
