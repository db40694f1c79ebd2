import { type Channel, type RateWindow, rateWindows } from '../../../schemas/channel.js';
import { hashOf } from '../../base/hash.js';
import type { SharedState } from '../../platform/coordination/coordination.js';
import { sendDeadline } from '../channels/sending/driver.js';

/**
 * A sliding window over all notifiers. A send keeps its place from before it starts until a window after it has ended,
 * so however long requests take on the way, the service never sees too many.
 */
export class RateLimit {
  private readonly windows: (RateWindow & { pool: string })[];

  /** Channels with the same `url`, as written, are one robot and share its places. */
  constructor(
    private readonly shared: SharedState,
    { type, url, name, rate }: Channel,
    serviceRate: string | undefined,
  ) {
    const limits = rate ?? serviceRate;
    const target = hashOf(type, url ?? name);
    this.windows = (limits ? rateWindows(limits) : []).map((window) => ({
      ...window,
      pool: `rate:${target}:${window.length}`,
    }));
  }

  async free(now: number): Promise<number> {
    const free = this.windows.map(async ({ pool, limit }) => limit - (await this.shared.occupied(pool, now)));
    return Math.min(...(await Promise.all(free)));
  }

  async take(id: string, now: number): Promise<boolean> {
    for (const { pool, limit, length } of this.windows) {
      if (await this.shared.occupy({ pool, id, limit, until: now + sendDeadline + length }, now)) continue;
      await this.giveBack(id, now);
      return false;
    }
    return true;
  }

  async ended(id: string, now: number): Promise<void> {
    for (const { pool, length } of this.windows) await this.shared.occupy({ pool, id, until: now + length }, now);
  }

  /** For a place that no request came of. */
  async giveBack(id: string, now: number): Promise<void> {
    for (const { pool } of this.windows) await this.shared.occupy({ pool, id, until: 0 }, now);
  }
}
