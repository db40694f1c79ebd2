import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import knex from 'knex';
import { messageOf } from '../../../schemas/errors.js';
import { KnexStore, quietKnex } from './knex-store.js';
import { Sql, sql } from './sql.js';
import { classifySqliteError } from './sqlite-errors.js';
import { readRows, writeRows } from './sqlite-statements.js';
import { DatabaseError, type Dialect, FolderInUseError } from './store.js';

const dialect: Omit<Dialect, 'schemaBuilder'> = {
  now: sql`CAST(ROUND(unixepoch('subsec') * 1000) AS integer)`,
  // There is one connection, so a transaction already has every row to itself.
  lock: () => sql``,
  useIndex: (name) => new Sql(`INDEXED BY ${name}`),
  usePrimaryKey: sql``,
  inIdOrder: sql`NOT INDEXED`,
  orderedJoin: sql`CROSS JOIN`,
  onConflict: sql`ON CONFLICT DO UPDATE SET`,
  valuesRow: (values) => sql`(${values})`,
  hasConsecutiveIds: () => true,
  // AUTOINCREMENT, so that the id of a purged run is never given to another.
  columnTypes: { serial: 'integer PRIMARY KEY AUTOINCREMENT', blob: 'blob' },
  finishCreateTable: (create, indexes, clustered) => [
    clustered ? `${create} WITHOUT ROWID` : create,
    ...indexes.map((index) => index.replace(' index ', ' index if not exists ')),
  ],
  tableNames: sql`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`,
  columnAndIndexNames: (table) =>
    sql`SELECT name FROM pragma_table_info(${table}) UNION ALL SELECT name FROM pragma_index_list(${table})`,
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

/** A small write to the database would not do: it may fit in space that the database already has. */
async function tryWriting(folder: string): Promise<void> {
  const path = join(folder, 'write-test');
  try {
    await writeFile(path, randomBytes(2 ** 20), { flush: true });
  } finally {
    await rm(path, { force: true });
  }
}

/** Takes the data folder for this process alone. */
export function openSqlite(folder: string): KnexStore {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = lockFolder(folder);
  const makeRoom = `Check that the disk of ${folder} has room`;
  let mustCheckDisk = false;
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
    dialect: { ...dialect, schemaBuilder: () => pool.schema },
    begin: sql`BEGIN IMMEDIATE`,
    rows: async (connection, statement) => readRows(connection as Sqlite.Database, statement),
    write: async (connection, statement) => writeRows(connection as Sqlite.Database, statement),
    classify: classifySqliteError,
    fixes: {
      SQLITE_FULL: makeRoom,
      // How a full disk shows when the database is opened, and a quota at any time.
      SQLITE_IOERR_SHMSIZE: makeRoom,
      SQLITE_IOERR_WRITE: makeRoom,
    },
    // ROLLBACK fails only when SQLite has already rolled back by itself, as on a full disk.
    discard: () => {},
    noteOutage: () => {
      mustCheckDisk = true;
    },
    checkWritable: async () => {
      if (!mustCheckDisk) return;
      await tryWriting(folder).catch((error: unknown) => {
        throw new DatabaseError(`SQLite: writing fails (${messageOf(error)}). ${makeRoom}`);
      });
      mustCheckDisk = false;
    },
    whileMigrating: (_database, work) => work(),
    closed: () => lock.close(),
  });
}
