import { setTimeout as sleep } from 'node:timers/promises';
import type { Knex } from 'knex';
import { asStoreError, type Link, Pipeline } from './pipeline.js';
import { type Sql, sql } from './sql.js';
import {
  type Database,
  DatabaseError,
  type Dialect,
  type Store,
  StoreError,
  type Transaction,
  type Written,
} from './store.js';

const statementDeadline = 10_000;
const migrationDeadline = 3_600_000;
const triesAfterRace = 12;
/** Long enough to outlast the locks of a process that froze, which MySQL frees after 10 s. */
const raceTimeout = 12_000;

/** `statement` is an error that the statement or one of its values caused, so waiting does not help. */
export type Fault = StoreError['kind'] | 'duplicate' | 'statement';

class DuplicateKeyError extends DatabaseError {}

/** MySQL would read `Infinity` as the name of a column, and SQLite would store `NaN` as NULL. */
function checkValues({ values }: Sql): void {
  for (const value of values) {
    if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`${value} is not a finite number`);
  }
}

/** What differs between the two drivers. */
export interface Driver {
  name: string;
  dialect: Dialect;
  begin: Sql;
  rows(connection: unknown, statement: Sql): Promise<unknown[]>;
  write(connection: unknown, statement: Sql): Promise<Written>;
  /** See `Link.together`. */
  together?(connection: unknown, statements: Sql[]): Promise<unknown[]>;
  /** An expression that is true while the server is read-only, and the error that says so. */
  readOnly?: { test: Sql; error(): StoreError };
  classify(error: unknown): Fault;
  /** What to do about an error, by its code, where the database's own words do not say. */
  fixes?: Record<string, string>;
  /** Makes sure that the pool never lends this connection again. */
  discard(connection: unknown): void;
  /** Told when a statement has met an outage. */
  noteOutage(): void;
  /** Rejects while writes would fail for a cause that reading does not show. */
  checkWritable?(): Promise<void>;
  whileMigrating(database: Database, work: () => Promise<void>): Promise<void>;
  closed?(): void;
}

export class KnexStore implements Store {
  readonly dialect: Dialect;

  constructor(
    private readonly knex: Knex,
    private readonly driver: Driver,
  ) {
    this.dialect = driver.dialect;
  }

  rows<Row>(statement: Sql): Promise<Row[]> {
    return this.connected(statementDeadline, (database) => database.rows<Row>(statement));
  }

  write(statement: Sql): Promise<Written> {
    return this.connected(statementDeadline, (database) => database.write(statement));
  }

  execute(statement: Sql): Promise<unknown> {
    return this.write(statement);
  }

  now(): Promise<number> {
    return this.readClock(this);
  }

  async ping(): Promise<void> {
    await this.now();
    await this.driver.checkWritable?.();
  }

  /** Every transaction begins with this, so it also stops a user whose rights let it write to a read-only server. */
  async readClock(database: Database): Promise<number> {
    const { readOnly } = this.driver;
    const [row] = await database.rows<{ now: number; readOnly: number }>(
      sql`SELECT ${this.dialect.now} AS now, ${readOnly?.test ?? sql`0`} AS readOnly`,
    );
    if (readOnly && row?.readOnly) {
      this.driver.noteOutage();
      throw readOnly.error();
    }
    return Number(row?.now);
  }

  async transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const giveUpAt = performance.now() + raceTimeout;
    const duplicates: string[] = [];
    for (let tries = 1; ; tries++) {
      try {
        return await this.tryTransaction(work);
      } catch (error) {
        if (error instanceof DuplicateKeyError) duplicates.push(error.message);
        // Every try but the first saw the row that has the key, so this is not a race.
        if (duplicates.length === triesAfterRace && new Set(duplicates).size === 1) throw new Error(duplicates[0]);
        const isRace = error instanceof StoreError && error.kind === 'race';
        if (!isRace || tries === triesAfterRace || performance.now() > giveUpAt) throw error;
        await sleep(Math.random() * 10 * tries);
      }
    }
  }

  whileMigrating(work: (database: Database) => Promise<void>): Promise<void> {
    return this.connected(migrationDeadline, (database) => this.driver.whileMigrating(database, () => work(database)));
  }

  async close(): Promise<void> {
    await this.knex.destroy();
    this.driver.closed?.();
  }

  private async tryTransaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const actions: (() => void)[] = [];
    const result = await this.connected(statementDeadline, async (link, discard) => {
      const pipeline = new Pipeline(link);
      const database = { dialect: this.dialect, rows: pipeline.rows, write: pipeline.write, execute: pipeline.execute };
      await database.execute(this.driver.begin).catch(asStoreError);
      try {
        const now = await this.readClock(database).catch(asStoreError);
        const value = await work({ ...database, now, afterCommit: (action) => actions.push(action) });
        await pipeline.commit();
        return value;
      } catch (error) {
        await link.write(sql`ROLLBACK`).catch(discard);
        throw error;
      }
    });
    for (const action of actions) action();
    return result;
  }

  private async connected<Result>(
    deadline: number,
    work: (link: Link, discard: () => void) => Promise<Result>,
  ): Promise<Result> {
    const connection: unknown = await this.knex.client
      .acquireConnection()
      .catch((error: unknown) => asStoreError(this.translate(error)));
    const discard = (): void => this.driver.discard(connection);
    const send = async <Answer>(statements: Sql[], call: () => Promise<Answer>): Promise<Answer> => {
      for (const statement of statements) checkValues(statement);
      let timer: NodeJS.Timeout | undefined;
      const timeout = new Promise<never>((_resolve, reject) => {
        timer = setTimeout(() => {
          discard();
          reject(new DatabaseError(`${this.driver.name}: no answer within ${deadline / 1000} s`));
        }, deadline);
      });
      try {
        return await Promise.race([call(), timeout]);
      } catch (error) {
        const fault = this.translate(error);
        if (fault instanceof StoreError && fault.kind === 'outage') this.driver.noteOutage();
        throw fault;
      } finally {
        clearTimeout(timer);
      }
    };
    const { rows, together } = this.driver;
    const write = (statement: Sql): Promise<Written> =>
      send([statement], () => this.driver.write(connection, statement));
    const link: Link = {
      dialect: this.dialect,
      rows: <Row>(statement: Sql) => send([statement], () => rows(connection, statement)) as Promise<Row[]>,
      write,
      execute: write,
      together: together && ((statements) => send(statements, () => together(connection, statements))),
    };
    try {
      return await work(link, discard);
    } finally {
      await this.knex.client.releaseConnection(connection);
    }
  }

  private translate(error: unknown): Error {
    if (error instanceof StoreError) return error;
    const { sqlMessage, message, code } = error as { sqlMessage?: string; message?: string; code?: string };
    const text = `${this.driver.name}: ${sqlMessage ?? (message || code)}`;
    const fault = this.driver.classify(error);
    if (fault === 'statement') return new Error(text);
    if (fault === 'duplicate') return new DuplicateKeyError(text, 'race');
    const fix = this.driver.fixes?.[code ?? ''];
    return new DatabaseError(fix ? `${text}. ${fix}` : text, fault);
  }
}

/** knex prints to standard output what it also throws. */
export const quietKnex: Knex.Config = { log: { warn: () => {}, error: () => {} } };
