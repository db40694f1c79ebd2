import type { BreakerStatus, Channel } from '../../schemas/channel.js';
import { toIso, toMillis } from '../../schemas/time.js';
import type { SharedState } from '../coordination/coordination.js';
import { digestOf } from '../store/digest.js';

const memory = toMillis('30d');

interface Opening {
  until: number;
  cause: string;
}

/** One channel's breaker as every process sees it. A change to the channel gives it a new one, which is closed. */
export class BreakerState {
  readonly name: string;

  constructor(
    private readonly shared: SharedState,
    channel: Channel,
  ) {
    this.name = `breaker:${channel.name}:${digestOf(channel).slice(0, 12)}`;
  }

  async status(now: number): Promise<BreakerStatus> {
    const stored = await this.shared.read(this.name);
    if (!stored) return { state: 'closed', until: null, cause: null };
    const { until, cause } = JSON.parse(stored) as Opening;
    return { state: now < until ? 'open' : 'half-open', until: toIso(until), cause };
  }

  /** Answers how many sends have now failed in a row, however far apart and in whichever process. */
  async countFailure(id: string, now: number): Promise<number> {
    await this.shared.occupy({ pool: `${this.name}:failures`, id, until: now + memory }, now);
    return this.shared.occupied(`${this.name}:failures`, now);
  }

  countSuccess(): Promise<void> {
    return this.shared.forget([`${this.name}:failures`]);
  }

  /** Whether the caller may be the one probe of a half-open breaker, until `until` at the latest. */
  takeProbe(id: string, until: number, now: number): Promise<boolean> {
    return this.shared.occupy({ pool: `${this.name}:probe`, id, until, limit: 1 }, now);
  }

  async isProbing(now: number): Promise<boolean> {
    return (await this.shared.occupied(`${this.name}:probe`, now)) > 0;
  }

  endProbe(): Promise<void> {
    return this.shared.forget([`${this.name}:probe`]);
  }

  open(opening: Opening): Promise<void> {
    return this.shared.write(this.name, JSON.stringify(opening), memory);
  }

  close(): Promise<void> {
    return this.shared.forget([this.name, `${this.name}:failures`]);
  }
}
