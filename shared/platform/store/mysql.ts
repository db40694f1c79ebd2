import { createHash } from 'node:crypto';
import knex, { type Knex } from 'knex';
import type { Connection, ResultSetHeader } from 'mysql2';
import { describeBytes } from '../../../schemas/limits.js';
import { KnexStore, quietKnex } from './knex-store.js';
import { readMysqlAddress } from './mysql-address.js';
import { classifyMysqlError, mysqlFixes } from './mysql-errors.js';
import {
  checkServer,
  oldestVersion,
  promisesConsecutiveIds,
  readOnlyError,
  type ServerVariables,
  variableNames,
} from './mysql-server.js';
import { followServerChanges } from './mysql-server-change.js';
import { namedRows } from './named-rows.js';
import { joinSql, Sql, type SqlValue, sql } from './sql.js';
import { type Database, type Dialect, StoreError, type Written } from './store.js';

// Compares bytes, and unlike utf8mb4_bin does not ignore trailing spaces.
const collation = 'utf8mb4_0900_bin';
const poolIdleSeconds = 8;
const connectTimeout = 4000;
/** More than the protocol puts before a statement. */
const packetHeaderBytes = 16;

const session = [
  `NAMES utf8mb4 COLLATE ${collation}`,
  // Under REPEATABLE READ, two firing loops deadlock on gap locks.
  `SESSION transaction_isolation = 'READ-COMMITTED'`,
  // The driver escapes with backslashes, so the server's own mode, which may switch them off, cannot be trusted.
  `SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'`,
  // So that the ids of a batch can be worked out from the first.
  'SESSION auto_increment_increment = 1',
  'SESSION autocommit = 1',
  'SESSION innodb_lock_wait_timeout = 5',
  // Frees the row locks of a process that froze, or lost its network, inside a transaction.
  `SESSION wait_timeout = ${poolIdleSeconds + 2}`,
].join(', ');

const dialect: Omit<Dialect, 'hasConsecutiveIds' | 'schemaBuilder'> = {
  now: sql`TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000`,
  lock: (mode, options) => new Sql(`FOR ${mode.toUpperCase()}${options?.skipLocked ? ' SKIP LOCKED' : ''}`),
  useIndex: (name) => new Sql(`FORCE INDEX (${name})`),
  usePrimaryKey: sql`FORCE INDEX (PRIMARY)`,
  inIdOrder: sql`FORCE INDEX (PRIMARY)`,
  orderedJoin: sql`STRAIGHT_JOIN`,
  onConflict: sql`AS excluded ON DUPLICATE KEY UPDATE`,
  valuesRow: (values) => sql`ROW(${values})`,
  columnTypes: { serial: 'bigint NOT NULL AUTO_INCREMENT PRIMARY KEY', blob: 'longblob' },
  // One statement is atomic, and much faster than one for each index.
  finishCreateTable: (create, indexes) => {
    const parts = [create.slice(0, -1), ...indexes.map((index) => index.replace(/^alter table \S+ add /, ''))];
    return [`${parts.join(', ')}) ENGINE = InnoDB COLLATE = ${collation}`];
  },
  tableNames: sql`SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()`,
  columnAndIndexNames: (table) => {
    const ofTable = sql`table_schema = DATABASE() AND table_name = ${table}`;
    return sql`SELECT column_name AS name FROM information_schema.columns WHERE ${ofTable}
               UNION ALL SELECT index_name FROM information_schema.statistics WHERE ${ofTable}`;
  },
};

/** Of several statements, it answers for the last. */
function send<Answer>(connection: Connection, text: string, timeout?: number): Promise<Answer> {
  return new Promise((resolve, reject) => {
    connection.query(
      { sql: text, timeout, rowsAsArray: true },
      (error, answer: unknown, fields: unknown[] | undefined) => {
        if (error) return reject(error);
        // Several statements have a list of fields each, or nothing in its place.
        const areSeveral = fields !== undefined && (fields[0] === undefined || Array.isArray(fields[0]));
        const [last, columns] = areSeveral ? [(answer as unknown[]).at(-1), fields.at(-1)] : [answer, fields];
        resolve((columns ? namedRows(columns as { name: string }[], last as unknown[][]) : last) as Answer);
      },
    );
  });
}

function written({ affectedRows, insertId }: ResultSetHeader): Written {
  return { count: affectedRows, firstId: insertId };
}

function discard(connection: unknown): void {
  (connection as Connection).destroy();
  // The driver only half-closes the socket, which would then wait for a peer that is gone.
  (connection as { stream: { destroy(): void } }).stream.destroy();
}

/** Each new connection is checked, since after a switchover it leads to another server. */
async function startSession(connection: Connection): Promise<ServerVariables> {
  let refusal: unknown;
  await send(connection, `SET ${session}`, connectTimeout).catch((error: unknown) => {
    if (classifyMysqlError(error) === 'outage') throw error;
    // The check gives a better reason for an old or a foreign server.
    refusal = error;
  });
  const rows = await send<{ Variable_name: string; Value: string }[]>(
    connection,
    connection.format('SHOW VARIABLES WHERE Variable_name IN (?)', [variableNames]),
    connectTimeout,
  );
  const variables = Object.fromEntries(rows.map((row) => [row.Variable_name, row.Value]));
  checkServer(variables);
  if (refusal) throw refusal;
  return variables;
}

async function whileMigrating(database: Database, work: () => Promise<void>): Promise<void> {
  const [current] = await database.rows<{ name: string }>(sql`SELECT DATABASE() AS name`);
  // Lock names are server-wide and at most 64 characters long. Every release must make the same one.
  const name = `belfry.${createHash('md5').update(String(current?.name)).digest('hex')}`;
  const [lock] = await database.rows<{ taken: number }>(sql`SELECT GET_LOCK(${name}, 600) AS taken`);
  if (lock?.taken !== 1) throw new StoreError('MySQL: another process has been migrating for ten minutes');
  try {
    await work();
  } finally {
    await database.rows(sql`SELECT RELEASE_LOCK(${name})`);
  }
}

/** Connects on first use. */
export function openMysql(url: string): KnexStore {
  /** The connections opened since the last outage. The others may lead to a server that is no longer the primary. */
  let usable = new WeakSet<Connection>();
  let maxPacketBytes = Number.POSITIVE_INFINITY;
  /** Stays false once any server has not promised them. */
  let hasConsecutiveIds: boolean | undefined;
  const ownDialect: Dialect = {
    ...dialect,
    hasConsecutiveIds: () => hasConsecutiveIds === true,
    schemaBuilder: () => pool.schema,
  };
  const followServer = followServerChanges();

  const prepareConnection = async (connection: Connection): Promise<void> => {
    const variables = await startSession(connection);
    maxPacketBytes = Number(variables.max_allowed_packet);
    hasConsecutiveIds = hasConsecutiveIds !== false && promisesConsecutiveIds(variables);
    await followServer({
      dialect: ownDialect,
      rows: (statement) => query(connection, statement, connectTimeout),
      write: (statement) => query<ResultSetHeader>(connection, statement, connectTimeout).then(written),
      execute: (statement) => query(connection, statement, connectTimeout),
    });
    usable.add(connection);
  };

  const query = async <Answer>(connection: unknown, statement: Sql, timeout?: number): Promise<Answer> => {
    const text = (connection as Connection).format(statement.text, statement.values as SqlValue[]);
    const bytes = Buffer.byteLength(text) + packetHeaderBytes;
    // The server would close the connection, which can look like an outage.
    if (bytes > maxPacketBytes) {
      const message = `A statement of ${describeBytes(bytes)} is over the server's max_allowed_packet`;
      throw Object.assign(new Error(message), { code: 'ER_NET_PACKET_TOO_LARGE' });
    }
    return send(connection as Connection, text, timeout);
  };

  const pool = knex({
    ...quietKnex,
    client: 'mysql2',
    // Or knex asks for it, with no timeout, and every later connection waits for that answer.
    version: oldestVersion,
    connection: { ...readMysqlAddress(url), connectTimeout, multipleStatements: true } as Knex.MySql2ConnectionConfig,
    acquireConnectionTimeout: 5000,
    pool: {
      min: 0,
      max: 10,
      idleTimeoutMillis: poolIdleSeconds * 1000,
      destroyTimeoutMillis: 1000,
      afterCreate: (connection: Connection, done: (error: unknown, connection: Connection) => void) =>
        prepareConnection(connection).then(
          () => done(null, connection),
          (error: unknown) => {
            discard(connection);
            done(error, connection);
          },
        ),
      validate: (connection: Connection) => {
        if (!usable.has(connection)) discard(connection);
        return usable.has(connection);
      },
    },
  });
  return new KnexStore(pool, {
    name: 'MySQL',
    dialect: ownDialect,
    begin: sql`BEGIN`,
    rows: query,
    together: (connection, statements) => query(connection, joinSql(statements, '; ')),
    write: async (connection, statement) => written(await query(connection, statement)),
    readOnly: { test: sql`@@global.read_only`, error: readOnlyError },
    classify: classifyMysqlError,
    fixes: mysqlFixes,
    discard,
    noteOutage: () => {
      usable = new WeakSet();
    },
    whileMigrating,
  });
}
