import type { Knex } from 'knex';
import type { Sql, SqlValue } from './sql.js';

export type LockMode = 'update' | 'share';

/** All that differs between the SQL of the two databases. */
export interface Dialect {
  /** The database's clock in epoch milliseconds, whatever the session's zone. */
  now: Sql;
  lock(mode: LockMode, options?: { skipLocked?: boolean }): Sql;
  /** A locking read that takes another path than intended locks rows that it does not want. */
  useIndex(name: string): Sql;
  usePrimaryKey: Sql;
  /** For a table with a `serial` key: reads a range of it, whatever other index would fit. */
  inIdOrder: Sql;
  /** A join that reads its left side first. */
  orderedJoin: Sql;
  /** Follows the VALUES of an INSERT, and is followed by what to set in a row that has the key. The new row is `excluded`. */
  onConflict: Sql;
  valuesRow(values: SqlValue[]): Sql;
  /** Whether the rows of one INSERT get ids that follow each other. Known once the store has connected. */
  hasConsecutiveIds(): boolean;
  schemaBuilder(): Knex.SchemaBuilder;
  /** The types that knex lacks. `serial` is a signed integer primary key that counts up. */
  columnTypes: { serial: string; blob: string };
  /** Turns knex's statements for a new table into ones that are safe to repeat. */
  finishCreateTable(create: string, indexes: string[], clustered: boolean): string[];
  /** These two give rows with a `name`. */
  tableNames: Sql;
  columnAndIndexNames(table: string): Sql;
}

export interface Written {
  /** The rows matched. */
  count: number;
  /** Of an INSERT's first row. See `Dialect.hasConsecutiveIds` for the others. */
  firstId: number;
}

export interface Database {
  readonly dialect: Dialect;
  rows<Row>(statement: Sql): Promise<Row[]>;
  write(statement: Sql): Promise<Written>;
  /** A write whose result is not needed. In a transaction it may travel with a later statement, which then throws its error. */
  execute(statement: Sql): Promise<unknown>;
}

export interface Transaction extends Database {
  /** The database's clock when the transaction began. */
  readonly now: number;
  afterCommit(action: () => void): void;
}

export interface Store extends Database {
  /** The only clock that decides when anything runs. */
  now(): Promise<number>;
  /** Rejects unless the database answers and, as far as is known, takes writes. */
  ping(): Promise<void>;
  /**
   * Commits what `work` did, or nothing. After a deadlock, or a lost race to insert the same key, `work` runs again
   * from the start and sees the winner's rows, so it must have no effect outside the transaction.
   */
  transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result>;
  /** Runs `work` while no other process is inside this call. */
  whileMigrating(work: (database: Database) => Promise<void>): Promise<void>;
  close(): Promise<void>;
}

/** The database failed, and the input is not the cause: wait, and try again. */
export class StoreError extends Error {
  override readonly name = 'StoreError';

  constructor(
    message: string,
    readonly kind: 'race' | 'setup' | 'outage' = 'outage',
  ) {
    super(message);
  }
}

/** Comes from MySQL or SQLite itself. A plain `StoreError` may also stand for a failure of Redis. */
export class DatabaseError extends StoreError {}

/** Another process has the data folder of embedded mode. */
export class FolderInUseError extends StoreError {}
