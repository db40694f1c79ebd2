import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { createConnection, type RowDataPacket } from 'mysql2/promise';
import type { TestEnvironment } from './environment.js';
import { clustered } from './mode.js';

/** All that a stopped Belfry has left behind, as one text for each place: its folder, or its tables and keys, and its topics. */
export async function everythingKept(settings: TestEnvironment): Promise<string[]> {
  const { BELFRY_DATA: folder, BELFRY_TOPIC_PREFIX: prefix, BELFRY_KAFKA_BROKERS: brokers } = settings;
  if (!clustered)
    return [
      readdirSync(folder)
        .map((name) => readFileSync(join(folder, name), 'latin1'))
        .join(),
    ];
  const [mysql, redis] = [await createConnection(settings.BELFRY_MYSQL_URL), new Redis(settings.BELFRY_REDIS_URL)];
  const [names] = await mysql.query<RowDataPacket[][]>({ sql: 'SHOW TABLES', rowsAsArray: true });
  const tables = await Promise.all(names.map(async ([name]) => (await mysql.query(`SELECT * FROM ${name}`))[0]));
  const keys = await redis.keys(`${prefix}:*`);
  const values = keys.length > 0 ? await redis.mget(keys) : [];
  await Promise.all([mysql.end(), redis.quit()]);
  const topics = ['replies', 'runs', 'dead-letters', 'triggers.notify'].map((topic) =>
    execFileSync('kcat', ['-b', brokers, '-C', '-e', '-q', '-t', `${prefix}.${topic}`]),
  );
  return [JSON.stringify([tables, keys, values]), topics.join()];
}
