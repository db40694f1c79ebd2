import { setMaxListeners } from 'node:events';
import type { Logger } from '../../logging/logger.js';
import { backOff } from '../backoff.js';
import type { KafkaSettings } from '../bus.js';
import { callDeadlineMs, DeadlineError, withDeadline } from '../deadline.js';
import { Brokers } from './brokers.js';
import { Client } from './client.js';
import { FinalError, reasonOf, refusalOf } from './errors.js';

// About five seconds of pauses: enough for a leader's election or a new topic.
const triesWhenRefused = 7;
// The second is on a fresh connection. If that fails too, the caller is better off knowing at once.
const triesWhenUnanswered = 2;

/** Connections to the cluster that are opened on demand and replaced when they fail. */
export class Link {
  private brokers: Brokers | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly settings: KafkaSettings,
    private readonly log: Logger,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  /**
   * Does the work within the deadline of a call, more than once if it fails in a way that may pass.
   * @param action Completes "Cannot …" in the error.
   */
  async call<T>(action: string, work: (brokers: Brokers) => Promise<T>): Promise<T> {
    const deadline = performance.now() + callDeadlineMs;
    let unanswered = 0;
    for (let tries = 1; ; tries++) {
      const brokers = this.open();
      try {
        return await withDeadline(work(brokers), deadline - performance.now(), 'no answer in time');
      } catch (error) {
        const refusal = error instanceof FinalError ? { retriable: false } : refusalOf(error);
        if (!refusal) this.discard(brokers);
        const mayPass = refusal ? refusal.retriable && tries < triesWhenRefused : ++unanswered < triesWhenUnanswered;
        if (mayPass && refusal) await backOff(tries, this.closing.signal);
        if (!mayPass || error instanceof DeadlineError || performance.now() >= deadline) {
          const where = `Kafka at ${this.settings.brokers.join(',')}`;
          throw new Error(`Cannot ${action} (${where}): ${reasonOf(error)}`, { cause: error });
        }
      }
    }
  }

  close(): void {
    this.closing.abort();
    if (this.brokers) this.discard(this.brokers);
  }

  private open(): Brokers {
    if (this.closing.signal.aborted) throw new Error('The bus is closed');
    this.brokers ??= new Brokers(new Client(this.settings, this.log));
    return this.brokers;
  }

  private discard(brokers: Brokers): void {
    brokers.client.destroy();
    if (this.brokers === brokers) this.brokers = undefined;
  }
}
