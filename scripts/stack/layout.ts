import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Downloaded servers, shared by every clone. */
export const cacheDir: string = join(homedir(), '.cache', 'belfry');

export const host = '127.0.0.1';

// Away from the servers' usual ports and below the ephemeral range. STACK_PORT gives a second stack beside the first.
const firstPort = Number(process.env.STACK_PORT || 24400);
if (!Number.isInteger(firstPort) || firstPort < 1024 || firstPort > 65531) {
  throw new Error('STACK_PORT must be a whole number from 1024 to 65531: the first of five ports.');
}

/** Configuration, data, pids and logs. `down` removes it. */
export const stackDir: string = resolve(
  import.meta.dirname,
  '../../.stack',
  process.env.STACK_PORT ? `../.stack-${firstPort}` : '',
);

export const ports = {
  mysql: firstPort,
  redis: firstPort + 1,
  kafka: firstPort + 2,
  kafkaSecure: firstPort + 3,
  kafkaController: firstPort + 4,
} as const;

/** For MySQL and for Kafka's SASL listener. No secret: the stack is throwaway and on loopback. */
export const account = { username: 'belfry', password: 'belfry' } as const;

// Without TLS, the first login after MySQL starts needs its public key, which mysql2 fetches only when told to.
const mysqlOptions = 'allowPublicKeyRetrieval=true';

export const variables = {
  BELFRY_MYSQL_URL: `mysql://${account.username}:${account.password}@${host}:${ports.mysql}/belfry?${mysqlOptions}`,
  BELFRY_KAFKA_BROKERS: `${host}:${ports.kafka}`,
  BELFRY_REDIS_URL: `redis://${host}:${ports.redis}`,
} as const;
