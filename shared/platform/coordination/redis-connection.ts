import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../schemas/errors.js';
import type { RedisAddress } from './redis-address.js';
import { createRedisClient, deadline, type RedisClient } from './redis-client.js';

/** What ioredis says of a command that found no connection. The reason came earlier, as an event. */
const noConnection = /enableOfflineQueue|^Connection is closed|^Command aborted/;

/** The first that matches a fault says what it means. */
const meanings: [RegExp, string][] = [
  [
    /\b(?:CROSSSLOT|MOVED)\b/,
    'it is a Redis Cluster; in BELFRY_REDIS_URL, write redis+cluster:// or rediss+cluster://',
  ],
  [/cluster support disabled/, 'it is no Redis Cluster; in BELFRY_REDIS_URL, write redis:// or rediss://'],
  [/unknown command .sentinel/i, "it is no sentinel; in BELFRY_REDIS_URL, give the sentinels' hosts and ports"],
  [
    /unknown command .eval/i,
    'it runs no scripts. If it is a sentinel, write BELFRY_REDIS_URL as redis+sentinel://HOST:PORT/MASTER',
  ],
  [
    /sentinels.*(?:NOAUTH|WRONGPASS)/,
    'the sentinels need their own password; give it as sentinelPassword in BELFRY_REDIS_URL',
  ],
  [
    /sentinels.*Connection is closed/,
    'no sentinel answers; check their hosts, ports and TLS options in BELFRY_REDIS_URL',
  ],
  [/\bOOM\b/, 'it is full, and cannot be written; free some memory, or raise its maxmemory'],
  [/\bREADONLY\b/, 'it is a replica, and cannot be written; BELFRY_REDIS_URL must lead to the master'],
  [/\b(?:MISCONF|NOREPLICAS)\b/, 'it cannot be written'],
];

function describe(error: unknown): string {
  const { lastNodeError } = error as { lastNodeError?: Error };
  // A server repeats the arguments of a command that it does not know, and those of AUTH are the password.
  const fault = messageOf(lastNodeError ?? error).replace(/,? with args beginning with.*| script: .*/s, '');
  const meaning = meanings.find(([pattern]) => pattern.test(fault))?.[1];
  return meaning ? `${meaning} (${fault})` : fault;
}

/** A connection that repairs itself, and whose commands fail soon and say why. */
export class RedisConnection {
  private readonly client: RedisClient;
  private readonly firstContact: Promise<unknown>;
  private lastFault = 'not connected yet';

  /** @param anyKey Leads, in a cluster, to the node that will be used. */
  constructor(address: RedisAddress, anyKey: string) {
    this.client = createRedisClient(address);
    this.client.on('error', (error) => this.note(error));
    this.client.on('node error', (error) => this.note(error));
    this.client.on('ready', () => this.note('the connection was lost'));
    // A cluster's client connects to a node on the first command for it, and refuses others until it has.
    const contact = this.client.connect().then(() => (this.client.isCluster ? this.client.get(anyKey) : null));
    // A server that is loading its data answers, but is not ready for as long as that takes.
    this.firstContact = Promise.race([contact.catch(() => undefined), sleep(2 * deadline, undefined, { ref: false })]);
  }

  async send<Answer>(command: (client: RedisClient) => Promise<Answer>): Promise<Answer> {
    await this.firstContact;
    try {
      return await command(this.client);
    } catch (error) {
      this.note(error);
      throw new Error(`Redis: ${this.lastFault}`);
    }
  }

  close(): void {
    this.client.disconnect();
  }

  private note(error: unknown): void {
    const fault = describe(error);
    if (!noConnection.test(fault)) this.lastFault = fault;
  }
}
