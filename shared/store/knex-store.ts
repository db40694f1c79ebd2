import { setTimeout as sleep } from 'node:timers/promises';
import type { Knex } from 'knex';
import { type Sql, sql } from './sql.js';
import { type Database, type Dialect, type Store, StoreError, type Transaction, type Written } from './store.js';

const statementDeadline = 10_000;
const migrationDeadline = 3_600_000;
const triesAfterRace = 12;
/** Long enough to outlast the locks of a process that froze, which MySQL frees after 10 s. */
const patienceWithRaces = 12_000;

/** What differs between the two drivers. */
export interface Driver {
  name: string;
  dialect: Dialect;
  begin: Sql;
  rows(connection: unknown, statement: Sql): Promise<unknown[]>;
  write(connection: unknown, statement: Sql): Promise<Written>;
  /** `data` is a value that the database will never take. */
  classify(error: unknown): StoreError['kind'] | 'data';
  /** What to do about an error, by its code, where the database's own words do not say. */
  fixes?: Record<string, string>;
  /** Makes sure that the pool never lends this connection again. */
  discard(connection: unknown): void;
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

  now(): Promise<number> {
    return this.readClock(this);
  }

  async readClock(database: Database): Promise<number> {
    const [row] = await database.rows<{ now: number }>(sql`SELECT ${this.dialect.now} AS now`);
    return Number(row?.now);
  }

  async transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const giveUpAt = performance.now() + patienceWithRaces;
    for (let tries = 1; ; tries++) {
      try {
        return await this.tryTransaction(work);
      } catch (error) {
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
    const result = await this.connected(statementDeadline, async (database, discard) => {
      await database.write(this.driver.begin);
      try {
        const now = await this.readClock(database);
        const value = await work({ ...database, now, afterCommit: (action) => actions.push(action) });
        await database.write(sql`COMMIT`);
        return value;
      } catch (error) {
        await database.write(sql`ROLLBACK`).catch(discard);
        throw error;
      }
    });
    for (const action of actions) action();
    return result;
  }

  private async connected<Result>(
    deadline: number,
    work: (database: Database, discard: () => void) => Promise<Result>,
  ): Promise<Result> {
    const connection: unknown = await this.knex.client
      .acquireConnection()
      .catch((error: unknown) => this.rethrow(error));
    const discard = (): void => this.driver.discard(connection);
    const inTime = async <Answer>(answer: Promise<Answer>): Promise<Answer> => {
      let timer: NodeJS.Timeout | undefined;
      const silence = new Promise<never>((_resolve, reject) => {
        timer = setTimeout(() => {
          discard();
          reject(new Error(`no answer within ${deadline / 1000} s`));
        }, deadline);
      });
      try {
        return await Promise.race([answer, silence]);
      } catch (error) {
        return this.rethrow(error);
      } finally {
        clearTimeout(timer);
      }
    };
    const database: Database = {
      dialect: this.dialect,
      rows: <Row>(statement: Sql) => inTime(this.driver.rows(connection, statement)) as Promise<Row[]>,
      write: (statement) => inTime(this.driver.write(connection, statement)),
    };
    try {
      return await work(database, discard);
    } finally {
      await this.knex.client.releaseConnection(connection);
    }
  }

  private rethrow(error: unknown): never {
    const { sqlMessage, message, code } = error as { sqlMessage?: string; message?: string; code?: string };
    const text = `${this.driver.name}: ${sqlMessage ?? (message || code)}`;
    const kind = this.driver.classify(error);
    const fix = this.driver.fixes?.[code ?? ''];
    throw kind === 'data' ? new Error(text) : new StoreError(fix ? `${text}. ${fix}` : text, kind);
  }
}

/** knex prints to standard output what it also throws. */
export const quietKnex: Knex.Config = { log: { warn: () => {}, error: () => {} } };

export function columnDefinitions(columns: Record<string, string>, types: Record<string, string>): string[] {
  return Object.entries(columns).map(
    ([name, type]) => `${name} ${type.replace(/^\w+/, (word) => types[word] ?? word)}`,
  );
}
