import knex from 'knex';
import type { Connection, ResultSetHeader } from 'mysql2';
import { columnDefinitions, type Driver, KnexStore, quietKnex } from './knex-store.js';
import { verifyingHost } from './mysql-address.js';
import { Sql, type SqlValue, sql } from './sql.js';
import { type Dialect, StoreError } from './store.js';

// Compares bytes, and unlike utf8mb4_bin does not ignore trailing spaces.
const collation = 'utf8mb4_0900_bin';
const poolIdleSeconds = 8;

const session = [
  `NAMES utf8mb4 COLLATE ${collation}`,
  // Under REPEATABLE READ, two firing loops deadlock on gap locks.
  `SESSION transaction_isolation = 'READ-COMMITTED'`,
  // The driver escapes with backslashes, so the server's own mode, which may switch them off, cannot be trusted.
  `SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'`,
  // The ids of a batch are worked out from the first.
  'SESSION auto_increment_increment = 1',
  'SESSION autocommit = 1',
  'SESSION innodb_lock_wait_timeout = 5',
  // Frees the row locks of a process that froze, or lost its network, inside a transaction.
  `SESSION wait_timeout = ${poolIdleSeconds + 2}`,
].join(', ');

const types = { serial: 'bigint NOT NULL AUTO_INCREMENT PRIMARY KEY', text: 'longtext', blob: 'longblob' };

const dialect: Dialect = {
  now: sql`TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000`,
  lock: (mode, options) => new Sql(`FOR ${mode.toUpperCase()}${options?.skipLocked ? ' SKIP LOCKED' : ''}`),
  useIndex: (name) => new Sql(`FORCE INDEX (${name})`),
  usePrimaryKey: sql`FORCE INDEX (PRIMARY)`,
  inIdOrder: sql`FORCE INDEX (PRIMARY)`,
  orderedJoin: sql`STRAIGHT_JOIN`,
  valuesRow: (values) => sql`ROW(${values})`,
  createTable: ({ name, columns, primaryKey, uniqueIndexes = {}, indexes = {} }) => {
    const parts = [
      ...columnDefinitions(columns, types),
      ...(primaryKey ? [`PRIMARY KEY (${primaryKey})`] : []),
      ...Object.entries(uniqueIndexes).map(([index, on]) => `UNIQUE INDEX ${index} (${on})`),
      ...Object.entries(indexes).map(([index, on]) => `INDEX ${index} (${on})`),
    ];
    return [`CREATE TABLE IF NOT EXISTS ${name} (${parts.join(', ')}) ENGINE = InnoDB COLLATE = ${collation}`];
  },
  tableExists: (name) =>
    sql`SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ${name}`,
};

const errorKinds: Record<string, ReturnType<Driver['classify']>> = {
  ER_LOCK_DEADLOCK: 'race',
  ER_LOCK_WAIT_TIMEOUT: 'race',
  ER_DUP_ENTRY: 'race',
  ER_DATA_TOO_LONG: 'data',
  ER_WARN_DATA_OUT_OF_RANGE: 'data',
  ER_TRUNCATED_WRONG_VALUE_FOR_FIELD: 'data',
  ER_ACCESS_DENIED_ERROR: 'setup',
  ER_DBACCESS_DENIED_ERROR: 'setup',
  ER_TABLEACCESS_DENIED_ERROR: 'setup',
  ER_BAD_DB_ERROR: 'setup',
  ER_NO_DB_ERROR: 'setup',
  ER_UNKNOWN_COLLATION: 'setup',
};

// Lock names are server-wide and at most 64 characters long.
const migrationLock = sql`CONCAT('belfry.', MD5(DATABASE()))`;

function query<Answer>(connection: unknown, { text, values }: Sql): Promise<Answer> {
  return new Promise((resolve, reject) => {
    (connection as Connection).query(text, values as SqlValue[], (error, answer) =>
      error ? reject(error) : resolve(answer as Answer),
    );
  });
}

const driver: Driver = {
  name: 'MySQL',
  dialect,
  begin: sql`BEGIN`,
  rows: query,
  write: async (connection, statement) => {
    const header = await query<ResultSetHeader>(connection, statement);
    return { count: header.affectedRows, firstId: header.insertId };
  },
  classify: (error) => errorKinds[(error as { code?: string }).code ?? ''] ?? 'outage',
  fixes: {
    ER_BAD_DB_ERROR: 'Create it with CREATE DATABASE, or correct the name in BELFRY_MYSQL_URL',
    // A user with no rights to a name gets this whether or not the database exists.
    ER_DBACCESS_DENIED_ERROR:
      'Check the name in BELFRY_MYSQL_URL, create the database if need be, and GRANT it to this user',
  },
  discard: (connection) => {
    (connection as Connection).destroy();
    // The driver only half-closes the socket, which would then wait for a peer that is gone.
    (connection as { stream: { destroy(): void } }).stream.destroy();
  },
  whileMigrating: async (database, work) => {
    const [lock] = await database.rows<{ taken: number }>(sql`SELECT GET_LOCK(${migrationLock}, 600) AS taken`);
    if (lock?.taken !== 1) throw new StoreError('MySQL: another process has been migrating for ten minutes');
    try {
      await work();
    } finally {
      await database.rows(sql`SELECT RELEASE_LOCK(${migrationLock})`);
    }
  },
};

/** Connects on first use. */
export function openMysql(url: string): KnexStore {
  if (new URL(url).pathname.length < 2) {
    throw new StoreError(
      'BELFRY_MYSQL_URL names no database; end it with one, as in mysql://host:3306/belfry',
      'setup',
    );
  }
  const pool = knex({
    ...quietKnex,
    client: 'mysql2',
    connection: { uri: verifyingHost(url), connectTimeout: 4000 },
    acquireConnectionTimeout: 5000,
    pool: {
      min: 0,
      max: 10,
      idleTimeoutMillis: poolIdleSeconds * 1000,
      destroyTimeoutMillis: 1000,
      afterCreate: (connection: Connection, done: (error: unknown, connection: Connection) => void) =>
        connection.query({ sql: `SET ${session}`, timeout: 4000 }, (error) => {
          if (error) driver.discard(connection);
          done(error, connection);
        }),
    },
  });
  return new KnexStore(pool, driver);
}
