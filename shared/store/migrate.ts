import { initialTables } from './schema.js';
import { Sql, sql } from './sql.js';
import { type Database, type Store, StoreError, type TableDefinition } from './store.js';

const versionTable: TableDefinition = {
  name: 'belfry_schema',
  columns: { version: 'int NOT NULL' },
  primaryKey: 'version',
};

async function createTables(database: Database, tables: TableDefinition[]): Promise<void> {
  for (const statement of tables.flatMap(database.dialect.createTable)) await database.write(new Sql(statement));
}

// MySQL commits after each DDL statement, so every migration must bear being run again after a crash half-way.
const migrations: ((database: Database) => Promise<void>)[] = [
  (database) => createTables(database, [versionTable, ...initialTables]),
];

export const schemaVersion = migrations.length;

async function storedSchemaVersion(database: Database): Promise<number> {
  if ((await database.rows(database.dialect.tableExists(versionTable.name))).length === 0) return 0;
  const [row] = await database.rows<{ latest: number | null }>(sql`SELECT MAX(version) AS latest FROM belfry_schema`);
  return row?.latest ?? 0;
}

export async function checkSchema(store: Store): Promise<void> {
  const stored = await storedSchemaVersion(store);
  if (stored === schemaVersion) return;
  const fix = stored > schemaVersion ? 'Upgrade this process' : 'Run "belfry migrate", or start a scheduler first';
  throw new StoreError(
    `The database has schema version ${stored}, and this Belfry needs ${schemaVersion}. ${fix}`,
    'setup',
  );
}

/** Safe when several processes start together. Needs no DDL rights once the schema is current. */
export async function migrate(store: Store): Promise<{ from: number; to: number }> {
  let from = await storedSchemaVersion(store);
  if (from < schemaVersion) {
    await store.whileMigrating(async (database) => {
      from = await storedSchemaVersion(database);
      for (const [index, migration] of migrations.entries()) {
        if (index < from) continue;
        await migration(database);
        await database.write(sql`INSERT INTO belfry_schema (version) VALUES (${index + 1})`);
      }
    });
  }
  await checkSchema(store);
  return { from, to: schemaVersion };
}
