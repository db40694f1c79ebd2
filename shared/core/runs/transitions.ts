import { finalStates, type RunState } from '../../../schemas/run.js';

/** Every change of state that a run can make. A run is born `scheduled`. */
const transitions: Record<RunState, readonly RunState[]> = {
  // Any waiting run fails if it expires, or if Belfry cannot process it.
  scheduled: ['queued', 'skipped', 'cancelled', 'failed'],
  // A waiting retry ends without another attempt when the late result of the last one arrives. A timer may be armed again.
  queued: ['running', 'scheduled', 'skipped', 'cancelled', 'succeeded', 'failed'],
  retrying: ['queued', 'cancelled', 'succeeded', 'failed'],
  // Queued again when its handler defers it.
  running: ['succeeded', 'failed', 'retrying', 'unconfirmed', 'cancelled', 'queued'],
  unconfirmed: ['succeeded', 'retrying', 'failed', 'cancelled'],
  // By a person's retry, or by the late result of an attempt that was given up on.
  failed: ['queued', 'succeeded'],
  // By a person's retry; by a backfill, or parents that succeed after all.
  skipped: ['queued', 'scheduled'],
  succeeded: [],
  cancelled: [],
};

export function assertTransition(from: RunState, to: RunState): void {
  if (!transitions[from].includes(to)) throw new Error(`A run cannot go from ${from} to ${to}`);
}

export function isFinal({ state }: { state: RunState }): boolean {
  return (finalStates as readonly RunState[]).includes(state);
}

/** Those that have been due before come first, and so keep their place when a job is started again. */
export const waitingStates = ['retrying', 'queued', 'scheduled'] as const;

export function isWaiting({ state }: { state: RunState }): boolean {
  return (waitingStates as readonly RunState[]).includes(state);
}

export function isUnstarted(run: { state: RunState; attempt: number }): boolean {
  return run.attempt === 0 && isWaiting(run);
}
