import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Kafka, logLevel } from 'kafkajs';
import { ports, variables } from '../../scripts/stack/layout.js';
import { TcpProxy } from '../support/proxy.js';
import { Member } from './member.js';
import type { Observed } from './record.js';

export const lease = 6000;
export const secretValue = 'never-to-be-seen-anywhere';

/** Belfry as the suite runs it. `kafka` is absent in embedded mode. */
export interface System {
  members: Member[];
  api: Member;
  kafka: Kafka | undefined;
  receiverUrl: string;
  record: Observed;
}

const clusterRoles = {
  api: 'api',
  'scheduler-1': 'scheduler',
  'scheduler-2': 'scheduler',
  'worker-1': 'runner',
  'worker-2': 'runner',
  'worker-3': 'runner',
  notifier: 'notifier',
};

/** Takes both a robot's messages and a webhook's, slowly enough for faults to fall in between. */
async function startReceiver({ received }: Observed): Promise<string> {
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    const name = body?.markdown?.title ?? body?.data.title;
    if (name) received.push({ channel: String(request.url).slice(1), name, id: request.headers['webhook-id'] });
    setTimeout(() => response.end('{"errcode":0}'), 200);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function proxied() {
  const proxies = {
    mysql: await TcpProxy.start(new URL(variables.BELFRY_MYSQL_URL).host),
    kafka: await TcpProxy.startForKafka(variables.BELFRY_KAFKA_BROKERS),
    redis: await TcpProxy.start(new URL(variables.BELFRY_REDIS_URL).host),
  };
  const connections = {
    BELFRY_MYSQL_URL: variables.BELFRY_MYSQL_URL.replace(`:${ports.mysql}/`, `:${proxies.mysql.port}/`),
    BELFRY_KAFKA_BROKERS: proxies.kafka.address,
    BELFRY_REDIS_URL: `redis://${proxies.redis.address}`,
  };
  return { proxies, connections };
}

/** Starts no process. */
export async function assemble(isEmbedded: boolean, folder: string, record: Observed): Promise<System> {
  const common = {
    BELFRY_TOKEN: 'fault-suite',
    BELFRY_DATA: join(folder, 'data'),
    BELFRY_LEASE: `${lease}ms`,
    BELFRY_KAFKA_PARTITIONS: '3',
    BELFRY_SECRET_TOKEN: secretValue,
  };
  const members: Member[] = [];
  const roles = isEmbedded ? { belfry: 'api,scheduler,runner,notifier' } : clusterRoles;
  for (const [name, services] of Object.entries(roles)) {
    const { proxies = {}, connections = {} } = isEmbedded ? {} : await proxied();
    // Beside the stack's own, and so below the range from which the proxies get theirs.
    const port = ports.kafkaController + 1 + members.length;
    members.push(
      new Member({ ...record, name, services, port, proxies, folder, settings: { ...common, ...connections } }),
    );
  }
  const brokers = [variables.BELFRY_KAFKA_BROKERS];
  const kafka = isEmbedded ? undefined : new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { retries: 1 } });
  return { members, api: members[0], kafka, receiverUrl: await startReceiver(record), record };
}
