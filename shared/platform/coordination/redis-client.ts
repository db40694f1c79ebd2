import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { RedisAddress } from './redis-address.js';

export type RedisClient = Redis | Cluster;

/** How long a command may take. */
export const deadline = 1000;

const timeouts = {
  commandTimeout: deadline,
  // Drops a half-open connection, so that later calls fail at once instead of each waiting out the deadline.
  socketTimeout: deadline,
  connectTimeout: 2 * deadline,
  disconnectTimeout: 100,
};

function retryDelay(tries: number): number {
  return Math.min(tries * 100, 1000);
}

function createCluster({ hosts, options }: RedisAddress): Cluster {
  const cluster = new Cluster(hosts, {
    redisOptions: { ...options, ...timeouts },
    enableOfflineQueue: false,
    lazyConnect: true,
    clusterRetryStrategy: retryDelay,
    // No second try while a node is down. The next command asks another node, which knows who has taken over.
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    maxRedirections: 4,
    // Left to itself, ioredis connects to a name's IP address, which the certificate does not have.
    dnsLookup: (name, found) => found(null, name),
  });
  // ioredis asks for the slots over a duplicate of a node's connection, and drops its errors, such as a bad certificate.
  cluster.on('+node', (node: Redis) => {
    const duplicate = node.duplicate.bind(node);
    node.duplicate = ((override: RedisOptions) =>
      duplicate(override).on('error', (error) => cluster.emit('node error', error))) as Redis['duplicate'];
  });
  // If no known node answers, they may all have new IP addresses, so it starts again from the names that it was given.
  cluster.on('-node', () => {
    if (cluster.status !== 'ready') return;
    cluster.refreshSlotsCache((error) => {
      if (error && cluster.status === 'ready') cluster.disconnect(true);
    });
  });
  return cluster;
}

/** It never queues or resends a command, which would change a lock after its caller was told that it failed. */
export function createRedisClient(address: RedisAddress): RedisClient {
  const { kind, hosts, options } = address;
  if (kind === 'cluster') return createCluster(address);
  const throughSentinels = {
    sentinels: hosts,
    sentinelTLS: options.tls,
    enableTLSForSentinelMode: options.tls !== undefined,
    sentinelCommandTimeout: deadline,
    sentinelRetryStrategy: retryDelay,
    sentinelReconnectStrategy: () => 5 * deadline,
    // After a planned failover, the old master takes writes for some seconds more, and then loses them.
    failoverDetector: true,
  };
  return new Redis({
    ...options,
    ...timeouts,
    ...(kind === 'sentinel' ? throughSentinels : hosts[0]),
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    lazyConnect: true,
    retryStrategy: retryDelay,
    // The server has become a replica, so its name or its sentinels may now lead to another.
    reconnectOnError: ({ message }) => /\bREADONLY\b/.test(message),
  });
}
