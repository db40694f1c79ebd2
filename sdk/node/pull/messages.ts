import type { AttemptResult, Heartbeat } from '../../../schemas/attempts.js';
import type { EnvironmentValues } from '../../../schemas/settings.js';
import type { Server } from '../options.js';

// What the handlers' thread and the protocol's thread tell each other. JSON travels as text, to keep its digits.

export interface ThreadOptions extends Server {
  name: string;
  queues: Record<string, number>;
  handlers: string[];
  logLevel: EnvironmentValues['BELFRY_LOG_LEVEL'];
}

export interface Entries {
  lines: NonNullable<Heartbeat['logs']>;
  progress: string | undefined;
}

/** How an attempt ended. */
export type Ending = Omit<AttemptResult, keyof Heartbeat>;

export type ToThread =
  | ({ type: 'entries'; id: string } & Entries)
  | { type: 'endings'; endings: [id: string, json: string][] }
  /** Claim no more. */
  | { type: 'drain'; grace: number }
  /** Send the last results for up to this many milliseconds, and exit. */
  | { type: 'close'; patience: number };

export type FromThread =
  | { type: 'ready' }
  | { type: 'refused'; message: string }
  | { type: 'runs'; json: string; deadlines: BigInt64Array }
  | { type: 'abort'; id: string; cause: string }
  /** No more runs will come. */
  | { type: 'drained' };

/** A worker may still be at an attempt of a run when it claims the next. */
export function attemptId({ runId, attempt }: Pick<Heartbeat, 'runId' | 'attempt'>): string {
  return `${runId}/${attempt}`;
}
