import type { Child } from './child.js';
import type { Call } from './ledger.js';

export interface Timer {
  key: string;
  at: number;
}

/** A scheduler that is running on a store of its own, with a handler that only notes its call. */
export interface Session {
  processes: Child[];
  /** Resolves once the store holds them all. */
  setTimers(timers: Timer[]): Promise<void>;
  /** Adds a job for each key, on a cron with seconds that is read in UTC. */
  addCrons(keys: string[], cron: string): Promise<void>;
  /** Whether the store has the outcomes of the session's first `count` runs. */
  hasFinished(count: number): Promise<boolean>;
  /** How many timers the store holds that are not due. */
  countWaiting(): Promise<number>;
  /** Stops it, and gives the handler's own account beside the store's. */
  close(): Promise<{ calls: Call[]; succeeded: number }>;
}

export interface Contender<Opened extends Session = Session> {
  name: string;
  open(): Promise<Opened>;
}

/** How many timers or jobs every contender's client sends in one request. */
export const requestSize = 1000;
