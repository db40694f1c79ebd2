import type { Coordination, Lock, Place } from './coordination.js';
import { readRedisAddress } from './redis-address.js';
import { RedisConnection } from './redis-connection.js';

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

// A server that cannot be written has missed what was meant for it, so its values are not to be believed.
// This SET changes nothing, and fails on such a server.
const readScript = `
local value = redis.call('GET', KEYS[1])
redis.call('SET', KEYS[1], '', value and 'NX' or 'XX')
return value`;

export class RedisCoordination implements Coordination {
  private readonly connection: RedisConnection;
  private readonly prefix: string;

  constructor(url: string, prefix: string) {
    const address = readRedisAddress(url);
    // The braces put all keys in one slot of a cluster, so that one script can take many locks.
    this.prefix = address.keyPrefix + (address.kind === 'cluster' ? `{${prefix}}` : prefix);
    this.connection = new RedisConnection(address, this.keyOf('ping'));
  }

  async hold(locks: Lock[], ttl: number): Promise<boolean[]> {
    if (locks.length === 0) return [];
    const held = (await this.evaluateOnLocks(holdScript, locks, Math.ceil(ttl))) as number[];
    return held.map((answer) => answer === 1);
  }

  async release(locks: Lock[]): Promise<void> {
    if (locks.length > 0) await this.evaluateOnLocks(releaseScript, locks);
  }

  async occupy({ pool, id, until, limit }: Place, now: number): Promise<boolean> {
    return (await this.evaluate(occupyScript, [pool], [id, until, limit ?? 'none', now])) === 1;
  }

  occupied(pool: string, now: number): Promise<number> {
    return this.connection.send((redis) => redis.zcount(this.keyOf(pool), `(${now}`, '+inf'));
  }

  async read(name: string): Promise<string | undefined> {
    return ((await this.evaluate(readScript, [name])) as string | null) ?? undefined;
  }

  async write(name: string, value: string, ttl: number): Promise<void> {
    await this.connection.send((redis) => redis.set(this.keyOf(name), value, 'PX', ttl));
  }

  async forget(names: string[]): Promise<void> {
    await this.connection.send((redis) => redis.del(names.map((name) => this.keyOf(name))));
  }

  /** With two keys, so that it also fails on every node of a cluster that was taken for a single server. */
  async ping(): Promise<void> {
    await this.evaluate(readScript, ['ping:a', 'ping:b']);
  }

  async close(): Promise<void> {
    this.connection.close();
  }

  private keyOf(name: string): string {
    return `${this.prefix}:${name}`;
  }

  private evaluateOnLocks(script: string, locks: Lock[], ...rest: number[]): Promise<unknown> {
    const names = locks.map(({ name }) => `lock:${name}`);
    return this.evaluate(script, names, [...locks.map(({ owner }) => owner), ...rest]);
  }

  private evaluate(script: string, names: string[], values: (string | number)[] = []): Promise<unknown> {
    const keys = names.map((name) => this.keyOf(name));
    return this.connection.send((redis) => redis.call('eval', [script, keys.length, ...keys, ...values]));
  }
}
