import { type Channel, channelDefaults } from '../../../schemas/channel.js';
import { isDeliveryJob } from '../../../schemas/delivery.js';
import { toMillis } from '../../../schemas/time.js';
import { hashOf } from '../../base/hash.js';
import { Outage } from '../../base/logging/outage.js';
import { jobsTable, settingsOf } from '../../core/jobs/job-row.js';
import { BackedUpState } from '../../platform/coordination/backed-up-state.js';
import type { SharedState } from '../../platform/coordination/coordination.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { channelOf } from '../channels/channels.js';
import { type Driver, sendsPerChannel } from '../channels/sending/driver.js';
import { typeOfChannel } from '../channels/types/all.js';
import { Breaker } from './breaker.js';
import { createDrivers } from './drivers.js';
import { expireDeliveries } from './expire.js';
import { RateLimit } from './rate-limit.js';
import { restorePlaces } from './restore-places.js';

const expiryInterval = 1000;

/** One channel, as this notifier sends through it. */
export interface ChannelSender {
  revision: string;
  driver: Driver;
  breaker: Breaker;
  rate: RateLimit;
  /** The deliveries under way, and those of them that have not yet asked for their place in the rate. */
  busy: number;
  starting: number;
  expiredAt: number;
  /** Whether its breaker was closed at the last look. */
  wasClosed: boolean;
}

export class ChannelSenders {
  private readonly senders = new Map<string, ChannelSender>();
  private readonly drivers: Map<string, Driver>;
  private readonly shared: SharedState;

  constructor(private readonly runtime: Runtime) {
    this.drivers = createDrivers(runtime.settings);
    const outage = new Outage(runtime.log, 'Sharing rates and breakers (each notifier counts for itself)');
    this.shared = new BackedUpState(runtime.coordination, outage);
  }

  /** Takes the channel as it is stored, so that no key is made from a secret. */
  of(channel: Channel): ChannelSender {
    const revision = hashOf(channel);
    const known = this.senders.get(channel.name);
    if (known?.revision === revision) return known;
    const driver = this.drivers.get(typeOfChannel(channel).name) as Driver;
    const breaker = new Breaker(this.shared, channel, this.runtime.log);
    const rate = new RateLimit(this.shared, channel, driver.rate);
    const sender = { revision, driver, breaker, rate, busy: 0, starting: 0, expiredAt: 0, wasClosed: false };
    known?.breaker.stop();
    this.senders.set(channel.name, sender);
    return sender;
  }

  /**
   * Says how many deliveries each channel can take now. The rest are never claimed: they wait in the table, in order,
   * and use no attempt.
   */
  async pace(due: string[], room: number): Promise<Map<string, number>> {
    const { store } = this.runtime;
    const waiting = await jobsTable.selectByKeys(store, due.filter(isDeliveryJob));
    const counts = new Map<string, number>();
    const now = waiting.length > 0 ? await store.now() : 0;
    let left = room;
    for (const job of waiting) {
      const channel = channelOf(settingsOf(job));
      const sender = this.of(channel);
      if (now - sender.expiredAt >= expiryInterval) {
        const expiry = channel.expireAfter ?? channelDefaults.expireAfter;
        await expireDeliveries(this.runtime, job.job, now - toMillis(expiry), expiry);
        sender.expiredAt = now;
      }
      const { starting, busy } = sender;
      const allowance = await sender.breaker.allowance(now);
      const isClosed = allowance === Number.POSITIVE_INFINITY;
      if (isClosed && !sender.wasClosed) await restorePlaces(this.runtime, job.job);
      sender.wasClosed = isClosed;
      // A delivery under way may be the probe, even if it has not yet said so.
      const allowed = Math.min(isClosed || busy === 0 ? allowance : 0, await sender.rate.free(now)) - starting;
      const concurrency = sender.driver.concurrency?.(channel) ?? sendsPerChannel;
      const count = Math.max(Math.min(allowed, concurrency - sender.busy, left), 0);
      counts.set(job.job, count);
      left -= count;
    }
    return counts;
  }

  close(): void {
    for (const { breaker } of this.senders.values()) breaker.stop();
    for (const driver of this.drivers.values()) driver.close?.();
  }
}
