import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { onTestFinished } from 'vitest';
import { clustered, stackSetting } from './mode.js';

export type TestEnvironment = Record<string, string>;

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'belfry-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function administer(statement: string): Promise<void> {
  const connection = await createConnection(stackSetting('BELFRY_MYSQL_URL'));
  try {
    await connection.query(statement);
  } finally {
    await connection.end();
  }
}

/** The settings of an empty Belfry in the mode under test: its own folder, or its own database, topics and keys. */
export async function freshEnvironment(extra: TestEnvironment = {}): Promise<TestEnvironment> {
  const common = { BELFRY_DATA: temporaryFolder(), BELFRY_TOKEN: 'test-token', BELFRY_LOG_LEVEL: 'silent' };
  if (!clustered) return { ...common, ...extra };
  const name = `test_${randomBytes(6).toString('hex')}`;
  await administer(`CREATE DATABASE ${name}`);
  onTestFinished(() => administer(`DROP DATABASE ${name}`));
  const mysqlUrl = new URL(stackSetting('BELFRY_MYSQL_URL'));
  mysqlUrl.pathname = name;
  return {
    ...common,
    BELFRY_MYSQL_URL: mysqlUrl.href,
    BELFRY_KAFKA_BROKERS: stackSetting('BELFRY_KAFKA_BROKERS'),
    BELFRY_REDIS_URL: stackSetting('BELFRY_REDIS_URL'),
    BELFRY_TOPIC_PREFIX: name,
    BELFRY_KAFKA_PARTITIONS: '2',
    ...extra,
  };
}
