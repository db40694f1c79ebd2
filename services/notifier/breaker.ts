import CircuitBreaker from 'opossum';
import { type Channel, channelDefaults } from '../../schemas/channel.js';
import { limits, truncate } from '../../schemas/limits.js';
import { toMillis } from '../../schemas/time.js';
import { BreakerState } from '../../shared/channels/breaker-state.js';
import type { SharedState } from '../../shared/coordination/coordination.js';
import type { Logger } from '../../shared/logging/logger.js';
import { type Fault, sendDeadline } from './channels/driver.js';

type Send = () => Promise<Fault | undefined>;

/** A refused recipient or message says nothing against the service. */
export function blamesService(fault: Fault | undefined): fault is Fault {
  return fault !== undefined && fault.kind !== 'message' && fault.kind !== 'later';
}

/**
 * One channel's breaker in one notifier. It opens for every notifier when the service says to wait, when opossum sees
 * most of the last minute's sends fail, and when several fail in a row, which is what catches slow traffic.
 */
export class Breaker {
  private readonly state: BreakerState;
  private readonly failures: number;
  private readonly openFor: number;
  private circuit: CircuitBreaker<[() => Promise<void>], void>;

  constructor(
    shared: SharedState,
    private readonly channel: Channel,
    private readonly log: Logger,
  ) {
    this.state = new BreakerState(shared, channel);
    this.failures = channel.breaker?.failures ?? channelDefaults.failures;
    this.openFor = toMillis(channel.breaker?.openFor ?? channelDefaults.openFor);
    this.circuit = this.newCircuit();
  }

  /** How many sends it would let start. */
  async allowance(now: number): Promise<number> {
    const { state } = await this.state.status(now);
    if (state === 'closed') return Number.POSITIVE_INFINITY;
    return state === 'half-open' && !(await this.state.isProbing(now)) ? 1 : 0;
  }

  /** Answers nothing if it did not let the send start. */
  async pass(
    id: string,
    clock: () => number,
    send: Send,
  ): Promise<{ fault: Fault | undefined; isProbe: boolean } | undefined> {
    const { state } = await this.state.status(clock());
    const isProbe = state === 'half-open' && (await this.state.takeProbe(id, clock() + 3 * sendDeadline, clock()));
    if (state !== 'closed' && !isProbe) return undefined;
    const { circuit } = this;
    let fault: Fault | undefined;
    let hasStarted = false;
    try {
      await circuit.fire(async () => {
        hasStarted = true;
        fault = await send();
        if (blamesService(fault)) throw fault;
      });
    } catch (error) {
      // opossum refuses once it has opened, or was stopped because the channel changed.
      if (!hasStarted) return undefined;
      if (error !== fault) throw error;
    }
    if (blamesService(fault)) await this.countFailure(id, fault, clock(), isProbe || circuit.opened);
    else if (isProbe) await this.close();
    else await this.state.countSuccess();
    if (isProbe) await this.state.endProbe();
    return { fault, isProbe };
  }

  stop(): void {
    this.circuit.shutdown();
  }

  private async countFailure(id: string, { kind, cause, wait }: Fault, now: number, mustOpen: boolean): Promise<void> {
    // At once, so that the shared state alone decides when sends go on.
    if (this.circuit.opened) this.renewCircuit();
    const inARow = await this.state.countFailure(id, now);
    if (!mustOpen && kind !== 'throttled' && inARow < this.failures) return;
    const before = await this.state.status(now);
    const until = now + (kind === 'throttled' && wait ? wait : this.openFor);
    if (before.until && Date.parse(before.until) > until) return;
    await this.state.open({ until, cause: truncate(cause, limits.errorLength) });
    if (before.state === 'closed') this.log.warn({ channel: this.channel.name, cause }, 'A breaker opened');
  }

  private async close(): Promise<void> {
    await this.state.close();
    this.renewCircuit();
    this.log.info({ channel: this.channel.name }, 'A breaker closed');
  }

  private renewCircuit(): void {
    this.circuit.shutdown();
    this.circuit = this.newCircuit();
  }

  private newCircuit(): Breaker['circuit'] {
    return new CircuitBreaker((send: () => Promise<void>) => send(), {
      // Its timeout would not cancel the request. Each send has its own deadline.
      timeout: false,
      rollingCountTimeout: 60_000,
      volumeThreshold: 4 * this.failures,
      errorThresholdPercentage: 50,
      rollingPercentilesEnabled: false,
      enableSnapshots: false,
    });
  }
}
