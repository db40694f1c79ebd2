import type Sqlite from 'better-sqlite3';
import { memoize } from '../../base/memoize.js';
import { namedRows } from './named-rows.js';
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

export function readRows(connection: Sqlite.Database, statement: Sql): unknown[] {
  const reading = prepared(connection, statement).raw();
  const found = reading.all(bindingsOf(statement)) as unknown[][];
  return found.length === 0 ? found : namedRows(reading.columns(), found);
}

export function writeRows(connection: Sqlite.Database, statement: Sql): Written {
  const { changes, lastInsertRowid } = prepared(connection, statement).run(bindingsOf(statement));
  return { count: changes, firstId: Number(lastInsertRowid) - changes + 1 };
}
