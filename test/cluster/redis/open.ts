import { onTestFinished } from 'vitest';
import { RedisCoordination } from '../../../shared/platform/coordination/redis-coordination.js';
import { redisPassword } from '../../support/redis-servers.js';

export const login = `:${encodeURIComponent(redisPassword)}@`;
export const long = 600_000;
export const lockOf = (owner: string) => [{ name: 'job/0', owner }];

export function open(url: string, prefix = 'belfry'): RedisCoordination {
  const coordination = new RedisCoordination(url, prefix);
  onTestFinished(() => coordination.close());
  return coordination;
}

export function works(coordination: RedisCoordination): () => Promise<boolean> {
  return () => coordination.ping().then(() => true);
}
