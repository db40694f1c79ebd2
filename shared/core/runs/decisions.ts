import type { JobSettings } from '../../../schemas/job.js';
import { gateTopicsOf } from '../../../schemas/trigger.js';
import { expiryOf } from '../jobs/flow.js';
import type { JobRow } from '../jobs/job-row.js';
import { settingsOf } from '../jobs/job-row.js';
import { takesTurns } from './overlap.js';
import type { RunRow } from './run-row.js';

// What a due run must pass before it may start.

/** Whether the run is from before its job was deleted, while the sweep that cancels such runs is under way. */
export function isLeftOver(job: JobRow, run: RunRow): boolean {
  return run.id > 0 && run.id <= (job.cancelUpTo ?? 0);
}

/** Whether it must wait for topics to be read. */
export function isGated({ trigger }: JobSettings, { source, state }: RunRow): boolean {
  return source === 'event' && state === 'scheduled' && gateTopicsOf(trigger).length > 0;
}

/** Whether it is a broadcast that has not got its shards yet. */
export function isNarrow({ shards }: JobSettings, run: RunRow): boolean {
  return shards === 'broadcast' && run.shards === 1 && run.attempt === 0;
}

export function isExpired(settings: JobSettings, run: RunRow, now: number): boolean {
  // One that waits for a lock is due again every moment.
  const since = run.reasonCode === 'locked' && run.attempt === 0 ? run.firedAt : run.dueAt;
  return now - Number(since) >= (expiryOf(settings) ?? Number.POSITIVE_INFINITY);
}

/** Whether a scheduler must look at it when it is due. */
export function needsDecision(job: JobRow, run: RunRow, now: number): boolean {
  const settings = settingsOf(job);
  const isHalted = job.state !== 'active' || isLeftOver(job, run);
  return (
    isHalted ||
    job.aheadRun === run.id ||
    takesTurns(settings, run) ||
    isGated(settings, run) ||
    isNarrow(settings, run) ||
    isExpired(settings, run, now)
  );
}
