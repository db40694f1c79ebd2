import type Sqlite from 'better-sqlite3';
import { memoize } from '../../base/memoize.js';
import type { Sql, SqlValue } from './sql.js';
import type { Written } from './store.js';

/** Few, because the statement of a large batch is large too. */
const statementsKept = 100;

const preparers = new WeakMap<Sqlite.Database, (text: string) => Sqlite.Statement>();

function prepared(connection: Sqlite.Database, { text }: Sql): Sqlite.Statement {
  const prepare = preparers.get(connection) ?? memoize(statementsKept, (each: string) => connection.prepare(each));
  preparers.set(connection, prepare);
  return prepare(text);
}

function bindingsOf({ values }: Sql): SqlValue[] {
  return values.map((value) => (typeof value === 'boolean' ? Number(value) : value));
}

/** Builds the rows itself: the driver's own objects are slow to make, and slow to read after. */
export function readRows(connection: Sqlite.Database, statement: Sql): unknown[] {
  const reading = prepared(connection, statement).raw();
  const found = reading.all(bindingsOf(statement)) as unknown[][];
  if (found.length === 0) return found;
  const names = reading.columns().map(({ name }) => name);
  const blank: Record<string, unknown> = Object.fromEntries(names.map((name) => [name, null]));
  return found.map((values) => {
    const row = { ...blank };
    for (let index = 0; index < names.length; index++) row[names[index] as string] = values[index];
    return row;
  });
}

export function writeRows(connection: Sqlite.Database, statement: Sql): Written {
  const { changes, lastInsertRowid } = prepared(connection, statement).run(bindingsOf(statement));
  return { count: changes, firstId: Number(lastInsertRowid) - changes + 1 };
}
