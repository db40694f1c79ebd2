import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, refusal } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { type EnvironmentValues, environmentSchema } from '../../schemas/settings.js';
import { toMillis } from '../../schemas/time.js';
import type { KafkaSettings } from '../bus/bus.js';

export type Environment = Record<string, string | undefined>;

interface ClusterSettings {
  mysqlUrl: string;
  redisUrl: string;
  kafka: KafkaSettings;
}

/** Durations are in milliseconds. */
export interface Settings {
  /** Absent in embedded mode. */
  cluster: ClusterSettings | undefined;
  dataFolder: string;
  token: string | undefined;
  timezone: string | undefined;
  alertChannel: string | undefined;
  /** With no slash at its end. */
  publicUrl: string | undefined;
  lease: number;
  shutdownGrace: number;
  retention: number;
  reportRetention: number;
  kubeconfig: string | undefined;
  xxlJobToken: string | undefined;
  catchUpRate: number;
  logLevel: string;
  topicPrefix: string;
  outbound: { allow: string[]; deny: string[] };
  /** The values of `BELFRY_SECRET_*`, by the rest of the name. */
  secrets: Map<string, string>;
}

/** An empty variable counts as unset, since Compose and Kubernetes pass unset ones that way. */
export function readEnvironment(environment: Environment): EnvironmentValues {
  const given = Object.entries(environment).filter(([, value]) => value?.trim());
  return parse(environmentSchema, Object.fromEntries(given.map(([name, value]) => [name, value?.trim()])));
}

function readPem(values: EnvironmentValues, name: `BELFRY_KAFKA_${'CA' | 'CERT' | 'KEY'}_FILE`): string | undefined {
  const path = values[name];
  try {
    return path && readFileSync(path, 'utf8');
  } catch (error) {
    throw refusal('invalid', name, `cannot be read (${messageOf(error)})`);
  }
}

export function readKafkaSettings(values: EnvironmentValues, brokers: string[]): KafkaSettings {
  const { BELFRY_KAFKA_SASL: mechanism, BELFRY_KAFKA_USERNAME: username, BELFRY_KAFKA_PASSWORD: password } = values;
  const sasl = mechanism && username && password ? { mechanism, username, password } : undefined;
  if (!sasl && (mechanism || username || password)) {
    throw refusal(
      'invalid',
      '',
      'SASL needs all of BELFRY_KAFKA_SASL, BELFRY_KAFKA_USERNAME and BELFRY_KAFKA_PASSWORD',
    );
  }
  const pems = {
    ca: readPem(values, 'BELFRY_KAFKA_CA_FILE'),
    cert: readPem(values, 'BELFRY_KAFKA_CERT_FILE'),
    key: readPem(values, 'BELFRY_KAFKA_KEY_FILE'),
  };
  return {
    brokers,
    topicPrefix: values.BELFRY_TOPIC_PREFIX,
    partitions: values.BELFRY_KAFKA_PARTITIONS,
    replication: values.BELFRY_KAFKA_REPLICATION,
    tls: (values.BELFRY_KAFKA_TLS ?? Object.values(pems).some(Boolean)) ? pems : undefined,
    sasl,
  };
}

function readCluster(values: EnvironmentValues): ClusterSettings | undefined {
  const { BELFRY_MYSQL_URL: mysqlUrl, BELFRY_KAFKA_BROKERS: brokers, BELFRY_REDIS_URL: redisUrl } = values;
  if (mysqlUrl && brokers && redisUrl) return { mysqlUrl, redisUrl, kafka: readKafkaSettings(values, brokers) };
  const names = ['BELFRY_MYSQL_URL', 'BELFRY_KAFKA_BROKERS', 'BELFRY_REDIS_URL'] as const;
  const missing = names.filter((name) => !values[name]);
  if (missing.length === names.length) return undefined;
  const fix = 'Set all three connections for a cluster, or none for embedded mode';
  throw refusal('invalid', '', `${missing.join(' and ')} ${missing.length > 1 ? 'are' : 'is'} missing. ${fix}`);
}

function readSecrets(environment: Environment): Map<string, string> {
  const prefix = 'BELFRY_SECRET_';
  const secrets = new Map<string, string>();
  for (const [name, value] of Object.entries(environment)) {
    if (name.startsWith(prefix) && value) secrets.set(name.slice(prefix.length), value);
  }
  return secrets;
}

export function readSettings(environment: Environment): Settings {
  const values = readEnvironment(environment);
  return {
    cluster: readCluster(values),
    dataFolder: resolve(values.BELFRY_DATA),
    token: values.BELFRY_TOKEN,
    timezone: values.BELFRY_TIMEZONE,
    alertChannel: values.BELFRY_ALERT_CHANNEL,
    publicUrl: values.BELFRY_PUBLIC_URL?.replace(/\/+$/, ''),
    lease: toMillis(values.BELFRY_LEASE),
    shutdownGrace: toMillis(values.BELFRY_SHUTDOWN_GRACE),
    retention: toMillis(values.BELFRY_RETENTION),
    reportRetention: toMillis(values.BELFRY_REPORT_RETENTION),
    kubeconfig: values.BELFRY_KUBECONFIG,
    xxlJobToken: values.BELFRY_XXL_JOB_TOKEN,
    catchUpRate: values.BELFRY_CATCH_UP_RATE,
    logLevel: values.BELFRY_LOG_LEVEL,
    topicPrefix: values.BELFRY_TOPIC_PREFIX,
    outbound: { allow: values.BELFRY_OUTBOUND_ALLOW, deny: values.BELFRY_OUTBOUND_DENY },
    secrets: readSecrets(environment),
  };
}
