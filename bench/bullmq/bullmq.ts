import { join } from 'node:path';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { host, ports } from '../../scripts/stack/layout.js';
import { chunks } from '../../shared/platform/store/sql.js';
import { Child } from '../child.js';
import { type Contender, requestSize, type Session } from '../contender.js';
import { Ledger } from '../ledger.js';
import { until } from '../waiting.js';

/** Redis is made as durable as the others' databases for this session only: Belfry keeps nothing in it that must last. */
async function open(): Promise<Session> {
  const redis = new Redis(ports.redis, host);
  await redis.flushall();
  await redis.config('SET', 'appendfsync', 'always', 'appendonly', 'yes');
  await until('Redis to write its log', async () =>
    /aof_rewrite_in_progress:0\s+aof_rewrite_scheduled:0/.test(await redis.info('persistence')),
  );
  const ledger = new Ledger();
  const script = join(import.meta.dirname, 'worker.mjs');
  const worker = new Child('worker', [process.execPath, script, String(ports.redis)], ledger.variables);
  await worker.printed(/ready/);
  const queue = new Queue('bench', { connection: { host, port: ports.redis } });
  return {
    processes: [worker],
    setTimers: async (timers) => {
      const sends = [...chunks(timers, requestSize)].map((batch) => async () => {
        const timestamp = Date.now();
        const jobs = batch.map(({ key, at }) => ({
          name: key,
          data: {},
          opts: { jobId: key, timestamp, delay: Math.max(at - timestamp, 0) },
        }));
        await queue.addBulk(jobs);
      });
      // Two batches are under way at once, so that Redis stores one while the client builds the next.
      await Promise.all(
        [0, 1].map(async () => {
          for (let send = sends.shift(); send; send = sends.shift()) await send();
        }),
      );
    },
    addCrons: async (keys, pattern) => {
      for (const batch of chunks(keys, requestSize)) {
        await Promise.all(batch.map((key) => queue.upsertJobScheduler(key, { pattern, tz: 'UTC' }, { name: key })));
      }
    },
    hasFinished: async (count) => (await redis.zcard('bull:bench:completed')) >= count,
    countWaiting: () => queue.getDelayedCount(),
    close: async () => {
      await worker.stop();
      const succeeded = await queue.getCompletedCount();
      await queue.close();
      await redis.config('SET', 'appendonly', 'no');
      await redis.flushall();
      redis.disconnect();
      return { calls: ledger.take(), succeeded };
    },
  };
}

export const bullmq: Contender = { name: 'BullMQ', open };
