import { randomUUID } from 'node:crypto';
import {
  type CommandData,
  type CommandResult,
  type CommandType,
  namesRun,
  parseCommand,
} from '../../schemas/command.js';
import { Refusal, within } from '../../schemas/errors.js';
import { callerKey, parse } from '../../schemas/fields.js';
import type { JobDefinition } from '../../schemas/job.js';
import { boundedJson, parseJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import { duration, toMillis } from '../../schemas/time.js';
import { DeliveryError } from './delivery-error.js';
import { type ClientOptions, chooseTransport } from './options.js';
import { Sender } from './sender.js';

export { Refusal } from '../../schemas/errors.js';
export { DeliveryError } from './delivery-error.js';
export type { ClientOptions } from './options.js';

export interface SendOptions {
  /** A repeat under the same id and actor has no further effect. Default: a new one. */
  id?: string;
}

export interface Receipt<Type extends CommandType> {
  commandId: string;
  /** Over HTTP only. Over Kafka the reply goes to the replies topic, under `commandId`. */
  result?: CommandResult<Type>;
}

/** A command's `data`, where a key may also be a whole number and a time a `Date`. */
type Data<Type extends CommandType, Fields = CommandData<Type>> = {
  [Name in keyof Fields]: Name extends 'key'
    ? Fields[Name] | number | bigint
    : Name extends 'at' | 'from' | 'to'
      ? Fields[Name] | Date
      : Fields[Name];
};

/**
 * Sends commands to Belfry, over HTTP or Kafka. Calls made together travel together, in the order they were made.
 * Each rejects with a `Refusal`, when trying again cannot help, or with a `DeliveryError`.
 */
export class Client {
  private readonly sender: Sender;
  private readonly actor: string;
  private closed = false;

  /** Connects to nothing until the first command. */
  constructor(options: ClientOptions = {}) {
    const timeout = within('timeout', () => parse(duration('1ms'), options.timeout ?? '30s'));
    this.actor = within('actor', () => parse(callerKey, options.actor ?? 'client'));
    this.sender = new Sender(chooseTransport(options, process.env), toMillis(timeout));
  }

  /** Creates or updates a job. The same definition as last time changes nothing, so call it at every boot. */
  add(definition: JobDefinition, options?: SendOptions): Promise<Receipt<'add'>> {
    return this.send('add', definition.key, definition, options);
  }

  stop(job: string, data?: Data<'stop'>, options?: SendOptions): Promise<Receipt<'stop'>> {
    return this.send('stop', job, data, options);
  }

  start(job: string, data?: Data<'start'>, options?: SendOptions): Promise<Receipt<'start'>> {
    return this.send('start', job, data, options);
  }

  /** Closes the job's breaker. */
  reset(job: string, data?: Data<'reset'>, options?: SendOptions): Promise<Receipt<'reset'>> {
    return this.send('reset', job, data, options);
  }

  /** Cancels the job's waiting runs too. Its history stays. */
  delete(job: string, data?: Data<'delete'>, options?: SendOptions): Promise<Receipt<'delete'>> {
    return this.send('delete', job, data, options);
  }

  /** Changes the job's cron expression. */
  cron(job: string, data: Data<'cron'>, options?: SendOptions): Promise<Receipt<'cron'>> {
    return this.send('cron', job, data, options);
  }

  /** Gives the job the definition of an earlier version. */
  rollback(job: string, data?: Data<'rollback'>, options?: SendOptions): Promise<Receipt<'rollback'>> {
    return this.send('rollback', job, data, options);
  }

  promoteCanary(job: string, data?: Data<'promote-canary'>, options?: SendOptions): Promise<Receipt<'promote-canary'>> {
    return this.send('promote-canary', job, data, options);
  }

  dropCanary(job: string, data?: Data<'drop-canary'>, options?: SendOptions): Promise<Receipt<'drop-canary'>> {
    return this.send('drop-canary', job, data, options);
  }

  /** Makes a run now, and does not wait for it. */
  run(job: string, data?: Data<'run'>, options?: SendOptions): Promise<Receipt<'run'>> {
    return this.send('run', job, data, options);
  }

  /** Runs the next slot alone later. */
  postpone(job: string, data: Data<'postpone'>, options?: SendOptions): Promise<Receipt<'postpone'>> {
    return this.send('postpone', job, data, options);
  }

  /** Runs the slots in a range that have not run. */
  backfill(job: string, data: Data<'backfill'>, options?: SendOptions): Promise<Receipt<'backfill'>> {
    return this.send('backfill', job, data, options);
  }

  /** Runs business dates again, even those that succeeded. */
  rerun(job: string, data: CommandData<'rerun'>, options?: SendOptions): Promise<Receipt<'rerun'>> {
    return this.send('rerun', job, data, options);
  }

  /**
   * Sets one future run under the caller's key, or moves it while it is still scheduled. With `rearm`, a key whose
   * run has started or ended gets another.
   */
  timer(job: string, data: Data<'timer'>, options?: SendOptions): Promise<Receipt<'timer'>> {
    return this.send('timer', job, data, options);
  }

  /** Wins until the run is claimed, also when it arrives before the timer. */
  cancelTimer(job: string, data: Data<'cancel-timer'>, options?: SendOptions): Promise<Receipt<'cancel-timer'>> {
    return this.send('cancel-timer', job, data, options);
  }

  /** Reports on a run that was handed over, or settles an unconfirmed one. */
  result(data: Data<'result'>, options?: SendOptions): Promise<Receipt<'result'>> {
    return this.send('result', undefined, data, options);
  }

  cancelRun(data: Data<'cancel-run'>, options?: SendOptions): Promise<Receipt<'cancel-run'>> {
    return this.send('cancel-run', undefined, data, options);
  }

  retryRun(data: Data<'retry-run'>, options?: SendOptions): Promise<Receipt<'retry-run'>> {
    return this.send('retry-run', undefined, data, options);
  }

  /** Waits for the pending commands, then lets the process exit. */
  close(): Promise<void> {
    this.closed = true;
    return this.sender.close();
  }

  private async send<Type extends CommandType>(
    type: Type,
    job: string | undefined,
    data: unknown,
    { id = randomUUID() }: SendOptions = {},
  ): Promise<Receipt<Type>> {
    if (this.closed) throw new Error('The client is closed');
    const json = boundedJson({ id, type, job, actor: this.actor, data }, limits.messageBytes);
    // Checked here because over Kafka the caller would not hear of a mistake.
    const command = parseCommand(parseJson(json));
    const key = namesRun(command) ? command.data.runId : command.job;
    const reply = await this.sender.deliver({ key, json }).catch((error: unknown) => {
      throw error instanceof DeliveryError
        ? new DeliveryError(error.code, error.message, id, error.isFromBelfry)
        : error;
    });
    if (reply?.error) throw new Refusal(reply.error.code, reply.error.issues);
    return reply ? { commandId: id, result: reply.result as CommandResult<Type> } : { commandId: id };
  }
}
