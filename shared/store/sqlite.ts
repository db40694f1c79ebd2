import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import knex from 'knex';
import { columnDefinitions, type Driver, KnexStore, quietKnex } from './knex-store.js';
import { Sql, sql } from './sql.js';
import { readRows, writeRows } from './sqlite-statements.js';
import { type Dialect, FolderInUseError } from './store.js';

// AUTOINCREMENT, so that the id of a purged run is never given to another.
const types = { serial: 'integer PRIMARY KEY AUTOINCREMENT' };

const dialect: Dialect = {
  now: sql`CAST(ROUND(unixepoch('subsec') * 1000) AS integer)`,
  // There is one connection, so a transaction already has every row to itself.
  lock: () => sql``,
  useIndex: (name) => new Sql(`INDEXED BY ${name}`),
  usePrimaryKey: sql``,
  inIdOrder: sql`NOT INDEXED`,
  orderedJoin: sql`CROSS JOIN`,
  valuesRow: (values) => sql`(${values})`,
  createTable: ({ name, columns, primaryKey, uniqueIndexes = {}, indexes = {} }) => {
    const parts = [...columnDefinitions(columns, types), ...(primaryKey ? [`PRIMARY KEY (${primaryKey})`] : [])];
    const create = (kind: string, definitions: Record<string, string>): string[] =>
      Object.entries(definitions).map(([index, on]) => `CREATE ${kind} IF NOT EXISTS ${index} ON ${name} (${on})`);
    return [
      `CREATE TABLE IF NOT EXISTS ${name} (${parts.join(', ')})`,
      ...create('UNIQUE INDEX', uniqueIndexes),
      ...create('INDEX', indexes),
    ];
  },
  tableExists: (name) => sql`SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ${name}`,
};

const errorKinds: Record<string, ReturnType<Driver['classify']>> = {
  SQLITE_CONSTRAINT_UNIQUE: 'race',
  SQLITE_CONSTRAINT_PRIMARYKEY: 'race',
  SQLITE_TOOBIG: 'data',
  SQLITE_NOTADB: 'setup',
  SQLITE_CANTOPEN: 'setup',
  SQLITE_READONLY: 'setup',
};

/** The operating system drops this lock when its holder dies, so `kill -9` leaves nothing to clean up. */
function lockFolder(folder: string): Sqlite.Database {
  const lock = new Sqlite(join(folder, 'lock'), { timeout: 0 });
  try {
    return lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    const fix = 'Stop it, or give this one another folder with --data';
    throw new FolderInUseError(`Another Belfry process is using the data folder ${folder}. ${fix}`, 'setup');
  }
}

/** Takes the data folder for this process alone. */
export function openSqlite(folder: string): KnexStore {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = lockFolder(folder);
  const makeRoom = `Check that the disk of ${folder} has room`;
  const pool = knex({
    ...quietKnex,
    client: 'better-sqlite3',
    useNullAsDefault: true,
    connection: { filename: join(folder, 'belfry.db') },
    pool: {
      min: 1,
      max: 1,
      afterCreate: (connection: Sqlite.Database, done: (error: unknown, connection: Sqlite.Database) => void) => {
        connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
        done(null, connection);
      },
    },
  });
  return new KnexStore(pool, {
    name: 'SQLite',
    dialect,
    begin: sql`BEGIN IMMEDIATE`,
    rows: async (connection, statement) => readRows(connection as Sqlite.Database, statement),
    write: async (connection, statement) => writeRows(connection as Sqlite.Database, statement),
    classify: (error) => errorKinds[(error as { code?: string }).code ?? ''] ?? 'outage',
    fixes: {
      SQLITE_FULL: makeRoom,
      // How a full disk shows when the database is opened, and a quota at any time.
      SQLITE_IOERR_SHMSIZE: makeRoom,
      SQLITE_IOERR_WRITE: makeRoom,
    },
    // ROLLBACK fails only when SQLite has already rolled back by itself, as on a full disk.
    discard: () => {},
    whileMigrating: (_database, work) => work(),
    closed: () => lock.close(),
  });
}
