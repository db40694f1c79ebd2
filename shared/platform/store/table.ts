import type { Page } from '../../../schemas/messages.js';
import { rowsThatFit } from './page.js';
import { chunks, joinSql, Sql, type SqlValue, sql, weighedChunks } from './sql.js';
import { type Database, StoreError, type Written } from './store.js';

type Field<Row> = keyof Row & string;
export type StorableRow<Row> = { [Name in keyof Row]: SqlValue | undefined };

export interface TableShape<Row> {
  name: string;
  primaryKey: Field<Row>;
  /** The database numbers new rows, and `insert` writes the numbers back. */
  serial?: boolean;
  /** Each is stored in the column of the same name in snake case. */
  fields: Field<Row>[];
  /** Large, and read only on request. */
  payloads?: Field<Row>[];
  /** Both databases store these as 0 and 1. */
  booleans?: Field<Row>[];
}

// The least max_allowed_packet that mysql-server.ts accepts follows from this.
const maxStatementWeight = 2_000_000;
const leastAlike = 40;

function columnOf(field: string): Sql {
  return new Sql(field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
}

function weigh(row: object): number {
  let weight = 0;
  for (const field in row) {
    const value = (row as Record<string, unknown>)[field];
    if (typeof value === 'string' || Buffer.isBuffer(value)) weight += value.length;
  }
  return weight;
}

/** Reads and writes the rows of one table in batches. */
export class Table<Row extends StorableRow<Row>> {
  readonly name: Sql;
  readonly allFields: Field<Row>[];
  private readonly key: Sql;
  private readonly lightColumns: Sql;
  private readonly allColumns: Sql;

  constructor(readonly shape: TableShape<Row>) {
    this.name = new Sql(shape.name);
    this.key = columnOf(shape.primaryKey);
    this.allFields = [...shape.fields, ...(shape.payloads ?? [])];
    const selectList = (fields: string[]): Sql =>
      new Sql(fields.map((field) => `${columnOf(field).text} AS ${field}`).join(', '));
    this.lightColumns = selectList(shape.fields);
    this.allColumns = selectList(this.allFields);
  }

  /** `rest` is all that follows the table's name: an index hint, WHERE, ORDER BY, LIMIT and a lock. */
  async select(database: Database, rest: Sql, { payloads = false }: { payloads?: boolean } = {}): Promise<Row[]> {
    const columns = payloads ? this.allColumns : this.lightColumns;
    const rows = await database.rows<Record<string, SqlValue>>(sql`SELECT ${columns} FROM ${this.name} ${rest}`);
    for (const field of this.shape.booleans ?? []) {
      for (const row of rows) row[field] = row[field] === 1;
    }
    return rows as Row[];
  }

  /** Reads, and with `lock` also locks, in the order of the key. */
  async selectByKeys(
    database: Database,
    keys: Iterable<string | number>,
    { lock = sql``, payloads = false }: { lock?: Sql; payloads?: boolean } = {},
  ): Promise<Row[]> {
    const sorted = [...new Set<string | number>(keys)].sort((left, right) => (left < right ? -1 : 1));
    const rows: Row[] = [];
    for (const chunk of chunks(sorted)) {
      const rest = sql`${database.dialect.usePrimaryKey} WHERE ${this.key} IN (${chunk}) ORDER BY ${this.key} ${lock}`;
      rows.push(...(await this.select(database, rest, { payloads })));
    }
    return rows;
  }

  /**
   * A page of whole rows, in the order that `rest` gives, with the primary key as its cursor. It ends early where the
   * `large` fields pass the limit on bytes. They are weighed in the database, so what is left out is never loaded.
   */
  async selectPage(database: Database, rest: Sql, limit: number, large: Field<Row>[]): Promise<Page<Row>> {
    const size = joinSql(
      large.map((field) => sql`COALESCE(OCTET_LENGTH(${columnOf(field)}), 0)`),
      ' + ',
    );
    const found = await database.rows<{ found: string | number; size: number }>(
      sql`SELECT ${this.key} AS found, ${size} AS size FROM ${this.name} ${rest} LIMIT ${limit + 1}`,
    );
    const sizes = found.map((row) => Number(row.size));
    const keys = found.slice(0, rowsThatFit(sizes, limit)).map((row) => row.found);
    const rows = await this.selectByKeys(database, keys, { payloads: true });
    const byKey = new Map<unknown, Row>(rows.map((row) => [row[this.shape.primaryKey], row]));
    return {
      items: keys.flatMap((key) => byKey.get(key) ?? []),
      nextCursor: keys.length < found.length ? String(keys.at(-1)) : null,
    };
  }

  async insert(database: Database, rows: readonly Row[]): Promise<void> {
    const { serial, primaryKey } = this.shape;
    const fields = this.allFields.filter((field) => !(serial && field === primaryKey));
    const maxItems = serial && !database.dialect.hasConsecutiveIds() ? 1 : undefined;
    for (const chunk of weighedChunks(rows, weigh, { maxWeight: maxStatementWeight, maxItems })) {
      const given = fields.filter((field) => chunk.some((row) => (row[field] ?? null) !== null));
      const { firstId } = await this.insertFields(database, given, chunk).catch((error: unknown) => {
        if (!(error instanceof StoreError && error.kind === 'setup')) throw error;
        // MySQL has one error for a null that was left out and for a column that only a newer schema has.
        // With the nulls written, the first gets another, which is the row's fault.
        return this.insertFields(database, fields, chunk);
      });
      if (!serial) continue;
      for (const [index, row] of chunk.entries()) (row[primaryKey] as number) = firstId + index;
    }
  }

  /** Each change holds its row's primary key and the fields to set. One statement serves many different changes. */
  async update(database: Database, changes: readonly Partial<Row>[]): Promise<void> {
    const { primaryKey } = this.shape;
    const parts = this.apartByValues(changes);
    for (const chunk of parts.flatMap((part) => [...weighedChunks(part, weigh, { maxWeight: maxStatementWeight })])) {
      const assignments = this.allFields
        .filter((field) => field !== primaryKey && chunk.some((change) => change[field] !== undefined))
        .map((field) => sql`${columnOf(field)} = ${this.newValue(field, chunk)}`);
      const keys = chunk.map((change) => change[primaryKey] ?? null);
      await database.execute(
        sql`UPDATE ${this.name} ${database.dialect.usePrimaryKey} SET ${assignments} WHERE ${this.key} IN (${keys})`,
      );
    }
  }

  async delete(database: Database, keys: readonly SqlValue[]): Promise<void> {
    for (const chunk of chunks(keys))
      await database.execute(sql`DELETE FROM ${this.name} WHERE ${this.key} IN (${chunk})`);
  }

  /** Deletes the first rows that `rest` finds, and says how many there were. */
  async deleteFound(database: Database, rest: Sql): Promise<number> {
    const found = await database.rows<{ found: SqlValue }>(sql`SELECT ${this.key} AS found FROM ${this.name} ${rest}`);
    await this.delete(
      database,
      found.map((row) => row.found),
    );
    return found.length;
  }

  private insertFields(database: Database, fields: Field<Row>[], rows: readonly Row[]): Promise<Written> {
    const placeholders = `(${fields.map(() => '?').join(', ')})`;
    const bindings: SqlValue[] = [];
    for (const row of rows) for (const field of fields) bindings.push(row[field] ?? null);
    const values = new Sql(rows.map(() => placeholders).join(', '), bindings);
    return database.write(sql`INSERT INTO ${this.name} (${fields.map(columnOf)}) VALUES ${values}`);
  }

  /** Many neighbours with the same change get a part of their own, which then needs no CASE. The last part has the rest. */
  private apartByValues(changes: readonly Partial<Row>[]): Partial<Row>[][] {
    const fields = this.allFields.filter(
      (field) => field !== this.shape.primaryKey && changes.some((change) => change[field] !== undefined),
    );
    const [parts, rest] = [[] as Partial<Row>[][], [] as Partial<Row>[]];
    for (let start = 0, end = 1; start < changes.length; end++) {
      if (end < changes.length && fields.every((field) => changes[end]?.[field] === changes[start]?.[field])) continue;
      if (end - start < leastAlike) rest.push(...changes.slice(start, end));
      else parts.push(changes.slice(start, end));
      start = end;
    }
    return [...parts, rest];
  }

  private newValue(field: Field<Row>, changes: Partial<Row>[]): Sql {
    const keysByValue = new Map<SqlValue, SqlValue[]>();
    for (const change of changes) {
      const value: SqlValue | undefined = change[field];
      if (value === undefined) continue;
      const keys = keysByValue.get(value) ?? [];
      keys.push(change[this.shape.primaryKey] ?? null);
      keysByValue.set(value, keys);
    }
    const cases: Sql[] = [];
    for (const [value, keys] of keysByValue) {
      if (keys.length === changes.length) return sql`${value}`;
      cases.push(sql`WHEN ${this.key} IN (${keys}) THEN ${value}`);
    }
    return sql`CASE ${joinSql(cases, ' ')} ELSE ${columnOf(field)} END`;
  }
}
