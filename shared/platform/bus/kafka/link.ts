import { setMaxListeners } from 'node:events';
import { callDeadlineMs, DeadlineError, withDeadline } from '../../../base/deadline.js';
import type { Logger } from '../../../base/logging/logger.js';
import { backOff } from '../../../base/loops/backoff.js';
import { type KafkaSettings, MissingTopicError, NotAuthorizedError } from '../bus.js';
import { Brokers } from './brokers.js';
import { Client } from './client.js';
import { reasonOf, refusalOf } from './errors.js';

// About five seconds of pauses: enough for a leader's election or a new topic.
const triesWhenRefused = 7;

/** Connections to the cluster that are opened on demand and replaced when they fail. */
export class Link {
  private brokers: Brokers | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly settings: KafkaSettings,
    private readonly log: Logger,
    /** Connections open at the first, which goes to the back when they fail. */
    private addresses: string[] = settings.brokers,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  /**
   * Does the work within the deadline of a call, more than once if it fails in a way that may pass.
   * @param action Completes "Cannot …" in the error.
   */
  async call<T>(action: string, work: (brokers: Brokers) => Promise<T>): Promise<T> {
    const deadline = performance.now() + callDeadlineMs;
    // A fresh connection to each address. If those fail too, the caller is better off knowing at once.
    const triesWhenUnanswered = this.addresses.length + 1;
    let unanswered = 0;
    for (let tries = 1; ; tries++) {
      const brokers = this.open();
      try {
        return await withDeadline(work(brokers), deadline - performance.now(), 'no answer in time');
      } catch (error) {
        const refusal = error instanceof MissingTopicError ? { retriable: false } : refusalOf(error);
        if (!refusal) this.discard(brokers);
        const shouldRetry = refusal
          ? refusal.retriable && tries < triesWhenRefused
          : ++unanswered < triesWhenUnanswered;
        if (shouldRetry && refusal) await backOff(tries, this.closing.signal);
        if (!shouldRetry || error instanceof DeadlineError || performance.now() >= deadline) {
          const where = `Kafka at ${this.settings.brokers.join(',')}`;
          const Failure = refusalOf(error)?.type.endsWith('_AUTHORIZATION_FAILED') ? NotAuthorizedError : Error;
          throw new Failure(`Cannot ${action} (${where}): ${reasonOf(error)}`, { cause: error });
        }
      }
    }
  }

  /** A client for the caller to own, which starts at the address that last worked. */
  newClient(): Client {
    return new Client({ ...this.settings, brokers: this.addresses }, this.log);
  }

  /** A link for the caller to own, which starts at the address that last worked. */
  fork(): Link {
    if (this.closing.signal.aborted) throw new Error('The bus is closed');
    return new Link(this.settings, this.log, this.addresses);
  }

  /** Drops the connections. The next call opens new ones. */
  disconnect(): void {
    this.brokers?.client.destroy();
    this.brokers = undefined;
  }

  close(): void {
    this.closing.abort();
    this.disconnect();
  }

  private open(): Brokers {
    if (this.closing.signal.aborted) throw new Error('The bus is closed');
    this.brokers ??= new Brokers(this.newClient());
    return this.brokers;
  }

  private discard(brokers: Brokers): void {
    // Calls that fail together move on by one address.
    if (this.brokers !== brokers) return;
    this.disconnect();
    this.addresses = [...this.addresses.slice(1), ...this.addresses.slice(0, 1)];
  }
}
