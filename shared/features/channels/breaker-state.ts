import type { BreakerStatus, Channel } from '../../../schemas/channel.js';
import { toIsoOrNull, toMillis } from '../../../schemas/time.js';
import { hashOf } from '../../base/hash.js';
import type { SharedState } from '../../platform/coordination/coordination.js';

const memory = toMillis('30d');

export interface Opening {
  until: number;
  cause: string;
  /** It is unlikely to pass by itself, so owners are alerted at once. */
  isUrgent?: boolean | undefined;
}

/** How the latest send went. `workedAt` is when a row of failures last ended. */
interface Health {
  failure?: { since: number; cause: string };
  workedAt?: number | undefined;
}

/** One channel's breaker as every process sees it. A change to the channel gives it a new one, which is closed. */
export class BreakerState {
  readonly name: string;

  constructor(
    private readonly shared: SharedState,
    channel: Channel,
  ) {
    this.name = `breaker:${channel.name}:${hashOf(channel).slice(0, 12)}`;
  }

  /** Nothing, while it is closed. */
  async opening(): Promise<Opening | undefined> {
    const stored = await this.shared.read(this.name);
    return stored ? (JSON.parse(stored) as Opening) : undefined;
  }

  async health(): Promise<Health> {
    return JSON.parse((await this.shared.read(`${this.name}:health`)) ?? '{}') as Health;
  }

  async status(now: number): Promise<BreakerStatus> {
    const [opening, { failure }] = [await this.opening(), await this.health()];
    return {
      state: !opening ? 'closed' : now < opening.until ? 'open' : 'half-open',
      until: toIsoOrNull(opening?.until ?? null),
      cause: (opening ?? failure)?.cause ?? null,
      failingSince: toIsoOrNull(failure?.since ?? null),
    };
  }

  /** Returns how many sends have now failed in a row, however far apart and in whichever process. */
  async countFailure(id: string, cause: string, now: number): Promise<number> {
    const { failure, workedAt } = await this.health();
    await this.setHealth({ failure: { since: failure?.since ?? now, cause }, workedAt });
    await this.shared.occupy({ pool: `${this.name}:failures`, id, until: now + memory }, now);
    return this.failuresInARow(now);
  }

  failuresInARow(now: number): Promise<number> {
    return this.shared.occupied(`${this.name}:failures`, now);
  }

  async countSuccess(now: number): Promise<void> {
    if (!(await this.health()).failure) return;
    await this.setHealth({ workedAt: now });
    await this.shared.forget([`${this.name}:failures`]);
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
    return this.shared.forget([this.name]);
  }

  /** Closes it, and forgets its failures. */
  reset(): Promise<void> {
    return this.shared.forget([this.name, `${this.name}:failures`, `${this.name}:health`]);
  }

  private setHealth(health: Health): Promise<void> {
    return this.shared.write(`${this.name}:health`, JSON.stringify(health), memory);
  }
}
