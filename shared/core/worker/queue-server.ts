import { hashOf } from '../../base/hash.js';
import { Loop } from '../../base/loops/loop.js';
import type { Subscription } from '../../platform/bus/bus.js';
import type { Lock } from '../../platform/coordination/coordination.js';
import type { QueueMeter } from '../../platform/runtime/metrics.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Pacer } from '../handlers/descriptor.js';
import type { Handler } from '../handlers/handler.js';
import { type Claim, claimQueued, findClaimable } from '../runs/claim.js';
import { lanes } from '../runs/lanes.js';
import { Arrivals } from './arrivals.js';
import type { Supervisor } from './supervisor.js';

/** How late a run starts, at worst, when its trigger is lost or goes to a worker that is full. */
const pollInterval = 250;
const claimsPerBatch = 500;
/** Past this many outcomes waiting to be stored, no more work is taken. */
const maxBacklog = 2000;

/** For how long a lane that alone filled this much room is claimed from without a look at the others. */
const [rushTime, rushRoom] = [250, 50];

export interface QueueOptions {
  worker: { id: string; name: string };
  queue: string;
  concurrency: number;
  handlers: ReadonlyMap<string, Handler>;
  pacers: Pacer[];
}

function sumOf(counts: Map<string, number>): number {
  return [...counts.values()].reduce((total, count) => total + count, 0);
}

/** Takes the runs of one queue from the table as it has room. A trigger only tells it when to look. */
export class QueueServer {
  private running = 0;
  private wantsRoom = false;
  private rush: { lane: string; until: number } | undefined;
  private readonly arrivals = new Arrivals();
  private readonly meter: QueueMeter;
  private readonly ownLanes: string[];
  private readonly loop: Loop;
  private readonly triggers: Subscription;

  constructor(
    private readonly runtime: Runtime,
    private readonly supervisor: Supervisor,
    private readonly options: QueueOptions,
  ) {
    const { queue, handlers, concurrency } = options;
    this.meter = runtime.metrics.meterQueue(queue, concurrency);
    this.ownLanes = [...handlers.keys()].map((handler) => lanes.ready({ queue, handler }));
    this.loop = new Loop(`Claiming from the queue ${queue}`, runtime.log, () => this.claimBatch()).start();
    this.triggers = runtime.bus.subscribe({
      topic: runtime.topics.triggers(queue),
      // Only workers with the same handlers can stand in for each other.
      group: `${runtime.settings.topicPrefix}.workers.${queue}.${hashOf([...handlers.keys()].sort()).slice(0, 12)}`,
      from: 'latest',
      commitsLazily: true,
      onBatch: async (triggers) => {
        this.arrivals.note(triggers);
        this.loop.wake();
      },
    });
  }

  async stop(): Promise<void> {
    await Promise.all([this.loop.stop(), this.triggers.close()]);
  }

  private async claimBatch(): Promise<number> {
    const room = Math.min(this.options.concurrency - this.running, claimsPerBatch);
    this.wantsRoom = true;
    if (room === 0) return pollInterval;
    if (this.supervisor.reporter.backlog > maxBacklog) return 20;
    const own = await this.findOwn(room);
    const paced = new Map<string, number>();
    for (const pace of this.options.pacers) {
      for (const [lane, count] of await pace(room - sumOf(own) - sumOf(paced))) paced.set(lane, count);
    }
    const counts = new Map([...own, ...paced].filter(([, count]) => count > 0));
    const found = sumOf(counts);
    this.wantsRoom = found === room || paced.size > 0;
    if (found === 0) return pollInterval;
    const claimedAt = performance.now();
    const claims = await this.claim(counts, claimedAt);
    for (const claim of claims) this.start(claim, claimedAt);
    if (claims.length === room) return 0;
    this.rush = undefined;
    // The rest were in other hands, and may be free again in a moment.
    return claims.length < found ? 10 : pollInterval;
  }

  private async findOwn(room: number): Promise<Map<string, number>> {
    if (this.rush && performance.now() < this.rush.until) return new Map([[this.rush.lane, room]]);
    const counts = await findClaimable(this.runtime.store, this.ownLanes, room);
    const [lane] = [...counts].find(([, count]) => count === room && room >= rushRoom) ?? [];
    this.rush = lane === undefined ? undefined : { lane, until: performance.now() + rushTime };
    return counts;
  }

  private async claim(counts: Map<string, number>, claimedAt: number): Promise<Claim[]> {
    const { locks } = this.supervisor;
    const asked = new Map<string, Lock>();
    const takeLocks = async (wanted: Lock[]): Promise<boolean[]> => {
      const taken = await locks.take(wanted);
      for (const [index, lock] of wanted.entries()) if (taken[index]) asked.set(lock.owner, lock);
      return taken;
    };
    const knownFor = (runId: number): number => this.arrivals.ageOf(runId, claimedAt);
    try {
      const claims = await claimQueued(this.runtime, counts, { ...this.options.worker, takeLocks, knownFor });
      for (const { lock } of claims) if (lock) asked.delete(lock.owner);
      return claims;
    } finally {
      // Taken for a transaction that did not commit.
      await Promise.all([...asked.values()].map((lock) => locks.release(lock)));
    }
  }

  private start(claim: Claim, claimedAt: number): void {
    const handler = this.options.handlers.get(claim.settings.handler) as Handler;
    this.running++;
    this.arrivals.forget(claim.run.id);
    this.meter.started(claim.run.lateBy ?? 0);
    const startedAt = performance.now();
    void this.supervisor.start(claim, handler, claimedAt).then(({ kind }) => {
      this.running--;
      this.meter.ended(kind, performance.now() - startedAt);
      if (this.wantsRoom) this.loop.wake();
    });
  }
}
