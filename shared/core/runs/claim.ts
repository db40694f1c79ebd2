import type { JobSettings } from '../../../schemas/job.js';
import type { Lock } from '../../platform/coordination/coordination.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { descriptorOf } from '../handlers/registry.js';
import type { JobRow } from '../jobs/job-row.js';
import { settingsOf } from '../jobs/job-row.js';
import { because } from '../reasons.js';
import { isOnTime } from './ahead.js';
import { isGated, isLeftOver, isNarrow } from './decisions.js';
import { failAlone, inHeadUnit } from './isolate.js';
import { holderName, takesTurns } from './overlap.js';
import { insertLease } from './queue/claim-leases.js';
import { startAttempt } from './queue/current.js';
import type { Demand } from './queue/front.js';
import { Front } from './queue/front.js';
import { lanes } from './queue/lanes.js';
import type { RunRow } from './run-row.js';
import type { UnitOfWork } from './unit-of-work.js';

export interface Claim {
  run: RunRow;
  /** How its row stands, where only the claim's lease tells of this attempt. */
  stored: RunRow | undefined;
  /** The job as it stood at the claim. */
  settings: JobSettings;
  lock: Lock | undefined;
  /** Its place in the lane that it was taken from. */
  queuedAt: number;
  /** It was made ahead of time, so no other run of its job is waiting or about to come. */
  isAhead: boolean;
}

export interface Claimant {
  name: string;
  /** Unique to this process, whatever its name. */
  id: string;
  /** Unique to this claim. */
  leaseId: string;
  /** Answers, for each lock, whether the claim may go ahead. */
  takeLocks(locks: Lock[]): Promise<boolean[]>;
  /** For how many milliseconds it has had no room. */
  fullFor?: number;
}

const deferral = 250;

/** Its job may have changed since the run was put before the workers. */
function mayStart(job: JobRow, run: RunRow, now: number): boolean {
  if (job.aheadRun === run.id) return isOnTime(job, now);
  const settings = settingsOf(job);
  const hasTurn = !takesTurns(settings, run) || job.holder === holderName(run);
  const isUndecided = run.state === 'scheduled' && (isGated(settings, run) || isNarrow(settings, run));
  return job.state === 'active' && hasTurn && !isUndecided && !isLeftOver(job, run);
}

async function findCandidates(unit: UnitOfWork, runs: RunRow[], claimant: Claimant): Promise<Claim[]> {
  // The shared lock makes a `stop` wait for this claim, or this claim see the `stop`.
  await unit.jobs.lock(new Set(runs.map(({ job }) => job)), 'share', { skipLocked: true });
  const candidates: Claim[] = [];
  for (const run of runs) {
    const job = unit.jobs.get(run.job);
    if (!job) continue;
    if (!mayStart(job, run, unit.now)) {
      unit.runs.adopt(run).lane = lanes.clock;
      continue;
    }
    const settings = settingsOf(job);
    const lock = takesTurns(settings, run)
      ? { name: `${run.job}/${run.shard}`, owner: `${claimant.id}/${run.id}/${run.attempt + 1}` }
      : undefined;
    candidates.push({
      run,
      stored: undefined,
      settings,
      lock,
      queuedAt: Number(run.dueAt),
      isAhead: job.aheadRun === run.id,
    });
  }
  return candidates;
}

async function startAttempts(unit: UnitOfWork, front: Front, runs: RunRow[], claimant: Claimant): Promise<Claim[]> {
  const { now, runtime, transaction } = unit;
  const candidates = await findCandidates(unit, runs, claimant);
  const locks = candidates.flatMap(({ lock }) => lock ?? []);
  const taken = await claimant.takeLocks(locks);
  const refused = new Set(locks.filter((_lock, index) => !taken[index]));
  const { leaseId: id, name: worker, fullFor = 0 } = claimant;
  const lease = { id, worker, receivedAt: now - fullFor, startedAt: now, expiresAt: now + runtime.settings.lease };
  const [claims, firsts] = [[] as Claim[], [] as RunRow[]];
  for (const claim of candidates) {
    const { run, lock, settings } = claim;
    if (lock && refused.has(lock)) {
      unit.park(unit.runs.adopt(run), lanes.clock, because('locked', {}));
      Object.assign(run, { state: 'queued', firedAt: run.firedAt ?? run.dueAt, dueAt: now + deferral });
      continue;
    }
    if (run.attempt === 0) {
      claim.stored = run;
      claim.run = startAttempt({ ...run }, lease);
      firsts.push(run);
    } else {
      startAttempt(unit.runs.adopt(run), lease);
      if (!descriptorOf(settings)?.isResumable) run.progress = null;
    }
    claims.push(claim);
  }
  await front.remove(firsts);
  await insertLease(
    transaction,
    lease,
    firsts.map((run) => run.id),
  );
  await front.raiseHeads();
  return claims;
}

/** Starts an attempt at each of the due runs whose turn it is. */
export async function claimQueued(runtime: Runtime, demands: Demand[], claimant: Claimant): Promise<Claim[]> {
  let front: Front;
  const claims = await inHeadUnit(runtime, {
    limit: Number.POSITIVE_INFINITY,
    lock: ({ transaction }, limit) => {
      front = new Front(transaction);
      return front.lock(demands, limit);
    },
    work: (unit, runs) => startAttempts(unit, front, runs, claimant),
    onFault: (run, fault) => failAlone(runtime, run, fault),
  });
  return claims ?? [];
}
