import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { messageOf } from '../../schemas/errors.js';
import type { Coordination, Lock, Place } from './coordination.js';

const deadline = 1000;

const holdScript = `
local ttl, held = ARGV[#KEYS + 1], {}
for i, key in ipairs(KEYS) do
  if redis.call('SET', key, ARGV[i], 'NX', 'PX', ttl) then
    held[i] = 1
  elseif redis.call('GET', key) == ARGV[i] then
    held[i] = redis.call('PEXPIRE', key, ttl)
  else
    held[i] = 0
  end
end
return held`;

const releaseScript = `
for i, key in ipairs(KEYS) do
  if redis.call('GET', key) == ARGV[i] then redis.call('DEL', key) end
end`;

const occupyScript = `
local pool, id, ends, limit, now = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
redis.call('ZREMRANGEBYSCORE', pool, '-inf', now)
if limit and not redis.call('ZSCORE', pool, id) and redis.call('ZCARD', pool) >= limit then return 0 end
redis.call('ZADD', pool, ends, id)
local last = redis.call('ZRANGE', pool, -1, -1, 'WITHSCORES')[2]
redis.call('PEXPIRE', pool, math.ceil(math.max(last - now, 0)) + 60000)
return 1`;

export class RedisCoordination implements Coordination {
  private readonly redis: Redis;
  private readonly firstContact: Promise<unknown>;
  private lastFault = 'not connected yet';

  constructor(
    url: string,
    private readonly prefix: string,
  ) {
    this.redis = new Redis(url, {
      // A command that is queued or resent would change a lock after its caller was told that it failed.
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      commandTimeout: deadline,
      // Drops a half-open connection, so that later calls fail at once instead of each waiting out the deadline.
      socketTimeout: deadline,
      connectTimeout: 2 * deadline,
      disconnectTimeout: 100,
      retryStrategy: (tries) => Math.min(tries * 100, 1000),
      lazyConnect: true,
    });
    this.redis.on('error', (error: unknown) => {
      this.lastFault = messageOf(error);
    });
    // A server that is loading its data answers, but is not ready for as long as that takes.
    const patience = sleep(2 * deadline, undefined, { ref: false });
    this.firstContact = Promise.race([this.redis.connect().catch(() => undefined), patience]);
  }

  async hold(locks: Lock[], ttl: number): Promise<boolean[]> {
    if (locks.length === 0) return [];
    const held = (await this.evaluate(holdScript, locks, Math.ceil(ttl))) as number[];
    return held.map((answer) => answer === 1);
  }

  async release(locks: Lock[]): Promise<void> {
    if (locks.length > 0) await this.evaluate(releaseScript, locks);
  }

  async occupy({ pool, id, until, limit }: Place, now: number): Promise<boolean> {
    const given = [occupyScript, 1, this.stateKey(pool), id, until, limit ?? 'none', now];
    return (await this.send(() => this.redis.call('EVAL', given))) === 1;
  }

  occupied(pool: string, now: number): Promise<number> {
    return this.send(() => this.redis.zcount(this.stateKey(pool), `(${now}`, '+inf'));
  }

  async read(name: string): Promise<string | undefined> {
    return (await this.send(() => this.redis.get(this.stateKey(name)))) ?? undefined;
  }

  async write(name: string, value: string, ttl: number): Promise<void> {
    await this.send(() => this.redis.set(this.stateKey(name), value, 'PX', ttl));
  }

  async forget(names: string[]): Promise<void> {
    await this.send(() => this.redis.del(names.map((name) => this.stateKey(name))));
  }

  async ping(): Promise<void> {
    await this.send(() => this.redis.ping());
  }

  async close(): Promise<void> {
    this.redis.disconnect();
  }

  private stateKey(name: string): string {
    return `${this.prefix}:${name}`;
  }

  private evaluate(script: string, locks: Lock[], ...rest: number[]): Promise<unknown> {
    const keys = locks.map(({ name }) => `${this.prefix}:lock:${name}`);
    const owners = locks.map(({ owner }) => owner);
    return this.send(() => this.redis.call('EVAL', [script, keys.length, ...keys, ...owners, ...rest]));
  }

  private async send<Answer>(command: () => Promise<Answer>): Promise<Answer> {
    await this.firstContact;
    try {
      return await command();
    } catch (error) {
      throw new Error(`Redis: ${this.redis.status === 'ready' ? messageOf(error) : this.lastFault}`);
    }
  }
}
