import type { JobSettings } from '../../../schemas/job.js';
import type { Lock } from '../../platform/coordination/coordination.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { sql, unionAll } from '../../platform/store/sql.js';
import type { Store } from '../../platform/store/store.js';
import { descriptorOf } from '../handlers/registry.js';
import { type JobRow, settingsOf } from '../jobs/job-row.js';
import { because } from '../reasons.js';
import { isLeftOver } from './cancel.js';
import { failAlone, inHeadUnit } from './isolate.js';
import { headOfReadyLane, lanes } from './lanes.js';
import { holderName, takesTurns } from './overlap.js';
import type { RunRow } from './run-row.js';
import type { UnitOfWork } from './unit-of-work.js';

export interface Claim {
  run: RunRow;
  /** The job as it stood at the claim. */
  settings: JobSettings;
  lock: Lock | undefined;
  /** Its place in the lane that it was taken from. */
  queuedAt: number;
}

export interface Claimant {
  name: string;
  /** Unique to this process, whatever its name. */
  id: string;
  /** Answers, for each lock, whether the claim may go ahead. */
  takeLocks(locks: Lock[]): Promise<boolean[]>;
  /** For how many milliseconds it has known of a run. */
  knownFor?(runId: number): number;
}

const deferral = 250;

/** How many runs to take from each lane, so that the best `room` of them all are taken. Locks nothing. */
export async function findClaimable(store: Store, readyLanes: string[], room: number): Promise<Map<string, number>> {
  const heads = readyLanes.map(
    (lane) => sql`SELECT lane, lane_rank, due_at FROM belfry_runs ${headOfReadyLane(store.dialect, lane, room)}`,
  );
  const counts = await store.rows<{ lane: string; count: number }>(
    sql`SELECT lane, COUNT(*) AS count
        FROM (SELECT lane FROM (${unionAll(heads)}) AS heads ORDER BY lane_rank, due_at LIMIT ${room}) AS best
        GROUP BY lane`,
  );
  return new Map(counts.map(({ lane, count }) => [lane, count]));
}

function mayStart(job: JobRow, run: RunRow): boolean {
  const settings = settingsOf(job);
  const hasTurn = !takesTurns(settings, run) || job.holder === holderName(run);
  return job.state === 'active' && run.lane === lanes.ready(settings) && hasTurn && !isLeftOver(job, run);
}

async function lockHeads(unit: UnitOfWork, counts: Map<string, number>, limit: number): Promise<RunRow[]> {
  const runs: RunRow[] = [];
  for (const [lane, count] of counts) {
    const head = headOfReadyLane(unit.transaction.dialect, lane, Math.min(count, limit - runs.length));
    runs.push(...(await unit.runs.lockWhere(head, { skipLocked: true, payloads: true })));
  }
  return runs;
}

async function lockCandidates(unit: UnitOfWork, runs: RunRow[], claimant: Claimant): Promise<Claim[]> {
  // The shared lock makes a `stop` wait for this claim, or this claim see the `stop`.
  await unit.jobs.lock(new Set(runs.map(({ job }) => job)), 'share', { skipLocked: true });
  const candidates: Claim[] = [];
  for (const run of runs.sort(
    (left, right) => left.laneRank - right.laneRank || Number(left.dueAt) - Number(right.dueAt),
  )) {
    const job = unit.jobs.get(run.job);
    if (!job) continue;
    const settings = settingsOf(job);
    const lock = takesTurns(settings, run)
      ? { name: `${run.job}/${run.shard}`, owner: `${claimant.id}/${run.id}/${run.attempt + 1}` }
      : undefined;
    if (mayStart(job, run)) candidates.push({ run, settings, lock, queuedAt: Number(run.dueAt) });
    else unit.park(run, lanes.clock);
  }
  return candidates;
}

async function startAttempts(unit: UnitOfWork, runs: RunRow[], claimant: Claimant): Promise<Claim[]> {
  const { now, runtime } = unit;
  const candidates = await lockCandidates(unit, runs, claimant);
  const locks = candidates.flatMap(({ lock }) => lock ?? []);
  const taken = await claimant.takeLocks(locks);
  const refused = new Set(locks.filter((_lock, index) => !taken[index]));
  const claims: Claim[] = [];
  for (const candidate of candidates) {
    const { run, lock } = candidate;
    if (lock && refused.has(lock)) {
      unit.park(run, lanes.clock, because('locked', {}));
      run.dueAt = now + deferral;
      continue;
    }
    const [dueAt, attempt] = [now + runtime.settings.lease, run.attempt + 1];
    unit.move(run, 'running', { dueAt, worker: claimant.name, startedAt: now, attempt, inDoubt: false });
    run.receivedAt = Math.max(now - (claimant.knownFor?.(run.id) ?? 0), run.firedAt ?? now);
    run.lateBy = Math.max(now - candidate.queuedAt, 0);
    if (!descriptorOf(candidate.settings)?.isResumable) run.progress = null;
    claims.push(candidate);
  }
  return claims;
}

/** Starts an attempt at each of the runs that `findClaimable` counted and that is still there to be had. */
export async function claimQueued(runtime: Runtime, counts: Map<string, number>, claimant: Claimant): Promise<Claim[]> {
  const claims = await inHeadUnit(runtime, {
    limit: Number.POSITIVE_INFINITY,
    lock: (unit, limit) => lockHeads(unit, counts, limit),
    work: (unit, runs) => startAttempts(unit, runs, claimant),
    onFault: (run, fault) => failAlone(runtime, run, fault),
  });
  return claims ?? [];
}
