import { toIso } from '../../schemas/time.js';
import { halt, type JobRow, settingsOf } from '../jobs/job-row.js';
import { closeOpenSlot, planSlot } from '../jobs/plan.js';
import type { Runtime } from '../runtime/runtime.js';
import { follow } from './follow.js';
import { Ledger } from './ledger.js';
import { holderName } from './overlap.js';
import { passTurn } from './pass-turn.js';
import type { RunRow } from './run-row.js';
import { groupId } from './run-set.js';
import { isFinal } from './transitions.js';

const runsPerBatch = 10_000;

export function suspend(ledger: Ledger, job: JobRow, cause: string): void {
  ledger.signs.push({ job: job.job, kind: 'suspended', cause });
  halt(job, 'suspended', `The job was suspended at ${toIso(ledger.now)}, and waits for start: ${cause}.`, ledger.now);
  ledger.transaction.afterCommit(() => ledger.runtime.log.error({ job: job.job, cause }, 'Suspended a job'));
}

function countFailures(ledger: Ledger, job: JobRow, group: RunRow[]): void {
  const { suspendAfter } = settingsOf(job);
  if (suspendAfter === 0) return;
  if (group.every(({ state }) => state === 'succeeded')) job.failures = 0;
  if (!group.some(({ state }) => state === 'failed')) return;
  if (job.failures++ === 0) job.failingSince = ledger.now;
  const { nextSlot } = job;
  if (job.failures >= suspendAfter && job.state === 'active')
    suspend(ledger, job, job.failures === 1 ? 'a run failed' : `${job.failures} runs failed in a row`);
  // Slots that were already due stay on the clock, for the firing loop to record as missed.
  if (job.state === 'suspended' && nextSlot !== null && nextSlot <= ledger.now) planSlot(job, nextSlot);
}

/** For a run that is about to be opened again, so that its key does not count twice if it fails once more. */
export async function uncountFailure(ledger: Ledger, run: RunRow): Promise<void> {
  const job = ledger.jobs.of(run);
  if (settingsOf(job).suspendAfter === 0 || job.failures === 0) return;
  const group = await ledger.runs.groupOf(run);
  const hasFailed = group.every(isFinal) && group.some(({ state }) => state === 'failed');
  if (hasFailed && group.some(({ finishedAt }) => Number(finishedAt) >= Number(job.failingSince))) job.failures--;
}

async function closeGroup(ledger: Ledger, run: RunRow): Promise<void> {
  const job = ledger.jobs.of(run);
  const group = await ledger.runs.groupOf(run);
  if (!group.every(isFinal)) return;
  countFailures(ledger, job, group);
  if (run.source === 'slot' && run.scheduledFor === job.openSlot) closeOpenSlot(job, ledger.now);
  if (job.holder === holderName(run)) await passTurn(ledger, job, group);
}

/** Draws the consequences of the runs that have ended, and of those that this ends in turn. */
export async function settle(ledger: Ledger, { startsChildren = true } = {}): Promise<void> {
  while (ledger.ended.length > 0) {
    const ended = ledger.ended.splice(0);
    const serialised = ended.filter((run) => ledger.jobs.of(run).serialised);
    await ledger.runs.lockGroups(serialised.filter(({ shards }) => shards > 1));
    for (const run of new Map(serialised.map((each) => [groupId(each), each])).values()) await closeGroup(ledger, run);
    if (startsChildren) await follow(ledger, ended);
  }
}

/** Runs `work` in a transaction, and commits it with all that follows from it. `work` may be run more than once. */
export function inLedger<Result>(runtime: Runtime, work: (ledger: Ledger) => Promise<Result>): Promise<Result> {
  return runtime.store.transaction(async (transaction) => {
    const ledger = new Ledger(runtime, transaction);
    const result = await work(ledger);
    await settle(ledger);
    await ledger.flush();
    const delay = Math.min(ledger.jobs.earliestDue, ledger.runs.earliestDue) - ledger.now;
    if (Number.isFinite(delay)) transaction.afterCommit(() => runtime.news.emit('due', delay));
    return result;
  });
}

/** The same for `isolatingFaults`. Shards multiply a batch, so one that would fill the memory fails, and is split. */
export function inBatchLedger<Result>(
  runtime: Runtime,
  batch: readonly unknown[],
  work: (ledger: Ledger) => Promise<Result>,
): Promise<Result> {
  return inLedger(runtime, (ledger) => {
    if (batch.length > 1) ledger.room = runsPerBatch;
    return work(ledger);
  });
}
