import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { createLogger } from '../../shared/base/logging/logger.js';
import { openRuntime } from '../../shared/platform/runtime/open-runtime.js';
import { readSettings } from '../../shared/platform/runtime/settings.js';
import { migrate } from '../../shared/platform/store/migrate.js';
import { createDatabase, environmentOn, type TestEnvironment } from './environment.js';
import { clustered } from './mode.js';
import { administer, giveBack, readTables, type Spare, takeSpare } from './spare-databases.js';

const sqliteFile = ({ BELFRY_DATA = '' }: TestEnvironment) => join(BELFRY_DATA, 'belfry.db');
let migratedSqlite: Buffer | undefined;

async function migrateIn(environment: TestEnvironment): Promise<void> {
  const runtime = await openRuntime(readSettings(environment), createLogger('silent'));
  await migrate(runtime.store).finally(() => runtime.close());
}

async function makeSpare(): Promise<Spare> {
  const name = await createDatabase();
  await migrateIn(environmentOn(name));
  return { name, tables: await administer((connection) => readTables(connection, name)) };
}

/** Like `freshEnvironment`, but its database is migrated, mostly without running the migrations again. */
export async function migratedEnvironment(extra: TestEnvironment = {}): Promise<TestEnvironment> {
  if (clustered) {
    const folder = inject('spareDatabases');
    const spare = takeSpare(folder) ?? (await makeSpare());
    onTestFinished(() => giveBack(folder, spare));
    return { ...environmentOn(spare.name), ...extra };
  }
  const environment = environmentOn();
  if (migratedSqlite) writeFileSync(sqliteFile(environment), migratedSqlite);
  else {
    await migrateIn(environment);
    migratedSqlite = readFileSync(sqliteFile(environment));
  }
  return { ...environment, ...extra };
}
