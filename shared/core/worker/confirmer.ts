import type { RunContext } from '../handlers/handler.js';

export type UnconfirmedRun = Pick<
  RunContext,
  'id' | 'job' | 'key' | 'idempotencyKey' | 'scheduledFor' | 'attempt' | 'shard' | 'shards' | 'params' | 'signal'
>;

export interface Confirmation {
  /** `running` leaves the run unconfirmed, to be asked about again. */
  outcome: 'running' | 'succeeded' | 'failed';
  permanent?: boolean | undefined;
  output?: unknown;
  error?: string | undefined;
}

/** Asks a handler's target what became of an attempt. Throws when it gets no clear answer. */
export type Confirmer = (run: UnconfirmedRun) => Promise<Confirmation>;
