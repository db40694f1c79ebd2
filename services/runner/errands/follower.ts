import type { Errand } from '../../../shared/errands/errands.js';
import type { Outcome } from '../../../shared/runs/finish.js';
import type { Journal } from '../../../shared/worker/journal.js';

/** One look at an errand. */
export interface Look {
  errand: Errand;
  now: number;
  /** With their secrets filled. */
  params: Record<string, unknown>;
  /** What the follower changes here is kept for its next look, even if it throws. */
  memo: Record<string, number | undefined>;
  journal: Journal;
  isRunning: boolean;
  /** An outcome would still count, though perhaps as a late one. */
  isOpen: boolean;
  /** The attempt was cancelled, replaced or timed out, and the work may still be going on. */
  mustStop: boolean;
}

export interface Finding {
  outcome?: Outcome;
  /** There is nothing more to follow. */
  isOver: boolean;
}

/** Throws when it gets no answer, and is then called again. */
export type Follower = (look: Look) => Promise<Finding>;
