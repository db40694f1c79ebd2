import CircuitBreaker from 'opossum';
import { type Channel, channelDefaults } from '../../../schemas/channel.js';
import { limits, truncate } from '../../../schemas/limits.js';
import { toMillis } from '../../../schemas/time.js';
import type { Logger } from '../../base/logging/logger.js';
import type { SharedState } from '../../platform/coordination/coordination.js';
import { BreakerState } from '../channels/breaker-state.js';
import { type Fault, sendDeadline } from '../channels/sending/driver.js';

type Send = () => Promise<Fault | undefined>;

/** The pause before a probe grows to this many times `openFor`, so that a wrong password does not lock its account. */
const longestPause = 10;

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
    const opening = await this.state.opening();
    if (!opening) return Number.POSITIVE_INFINITY;
    return now >= opening.until && !(await this.state.isProbing(now)) ? 1 : 0;
  }

  /** Returns nothing if it did not let the send start. */
  async pass(
    id: string,
    clock: () => number,
    send: Send,
  ): Promise<{ fault: Fault | undefined; isProbe: boolean } | undefined> {
    const opening = await this.state.opening();
    const isDue = opening !== undefined && clock() >= opening.until;
    const isProbe = isDue && (await this.state.takeProbe(id, clock() + 4 * sendDeadline, clock()));
    if (opening && !isProbe) return undefined;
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
    if (!fault) await this.state.countSuccess(clock());
    if (isProbe) await this.state.endProbe();
    return { fault, isProbe };
  }

  /** Pauses the channel, for as long as the service asks or else by how long it has been failing. */
  async open({ kind, cause, wait }: Fault, now: number, { isUrgent = false } = {}): Promise<void> {
    const [before, { failure }] = [await this.state.opening(), await this.state.health()];
    const failingFor = now - (failure?.since ?? now);
    const pause = Math.min(Math.max(Math.round(failingFor / 10), this.openFor), longestPause * this.openFor);
    await this.state.open({
      until: Math.max(now + (kind === 'throttled' && wait ? wait : pause), before?.until ?? 0),
      cause: truncate(cause, limits.errorLength),
      isUrgent: isUrgent || before?.isUrgent,
    });
    if (!before) this.log.warn({ channel: this.channel.name, cause }, 'A breaker opened');
  }

  /** Whether the service took a message after this time, and has failed only once since. */
  async hasWorkedSince(time: number, now: number): Promise<boolean> {
    return ((await this.state.health()).workedAt ?? 0) > time && (await this.state.failuresInARow(now)) === 1;
  }

  stop(): void {
    this.circuit.shutdown();
  }

  private async countFailure(id: string, fault: Fault, now: number, mustOpen: boolean): Promise<void> {
    // At once, so that the shared state alone decides when sends go on.
    if (this.circuit.opened) this.renewCircuit();
    const inARow = await this.state.countFailure(id, truncate(fault.cause, limits.errorLength), now);
    if (mustOpen || fault.kind === 'throttled' || inARow >= this.failures) await this.open(fault, now);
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
