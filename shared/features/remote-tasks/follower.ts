import type { Secrets } from '../../base/secrets.js';
import type { LoadedHandler } from '../../core/handlers/descriptor.js';
import type { Reason } from '../../core/reasons.js';
import type { Outcome } from '../../core/runs/finish.js';
import type { RunRow } from '../../core/runs/run-row.js';
import type { AttemptLog } from '../../core/worker/attempt-log.js';
import type { RemoteTask } from './remote-task.js';

/** One poll of a task. */
export interface Poll {
  task: RemoteTask;
  /** Nothing, once it has left the history. */
  run: RunRow | undefined;
  secrets: Secrets;
  now: number;
  /** With their secrets filled. */
  params: Record<string, unknown>;
  /** What the follower changes here is kept for its next poll, even if it throws. */
  state: Record<string, number | undefined>;
  log: AttemptLog;
  isRunning: boolean;
  /** An outcome would still count, though perhaps as a late one. */
  isOpen: boolean;
  /** The attempt was cancelled, replaced or timed out, and the work may still be going on. */
  mustStop: boolean;
}

export interface PollResult {
  outcome?: Outcome | undefined;
  /** Why the run is still unconfirmed. */
  reason?: Reason;
  /** Until the next poll. Default: from 0.5 to 5 s, by the task's age. */
  pause?: number;
  /** There is nothing more to follow. */
  isOver: boolean;
}

/** Throws when it gets no answer, and is then called again. */
export type Follower = (poll: Poll) => Promise<PollResult>;

/** A handler whose work goes on elsewhere. */
export interface RemoteHandler extends LoadedHandler {
  /** By the `handler` of the tasks that each follows. */
  followers?: Record<string, Follower>;
}
