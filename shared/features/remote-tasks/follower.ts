import type { Outcome } from '../../core/runs/finish.js';
import type { AttemptLog } from '../../core/worker/attempt-log.js';
import type { RemoteTask } from './remote-task.js';

/** One poll at a task. */
export interface Poll {
  task: RemoteTask;
  now: number;
  /** With their secrets filled. */
  params: Record<string, unknown>;
  /** What the follower changes here is kept for its next poll, even if it throws. */
  memo: Record<string, number | undefined>;
  log: AttemptLog;
  isRunning: boolean;
  /** An outcome would still count, though perhaps as a late one. */
  isOpen: boolean;
  /** The attempt was cancelled, replaced or timed out, and the work may still be going on. */
  mustStop: boolean;
}

export interface PollResult {
  outcome?: Outcome;
  /** There is nothing more to follow. */
  isOver: boolean;
}

/** Throws when it gets no answer, and is then called again. */
export type Follower = (poll: Poll) => Promise<PollResult>;
