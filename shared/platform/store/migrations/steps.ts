import { Sql, sql } from '../sql.js';
import type { Database, TableDefinition } from '../store.js';

/** MySQL commits after each DDL statement, so a migration must be safe to repeat after a crash half-way. These steps are. */
export interface Migration {
  /**
   * Whether processes of the schema before may go on running. If not, they stop once the migration is done, so it must
   * begin by making their SQL fail, and the changelog must give the order of the upgrade.
   */
  allowsOlder: boolean;
  up(database: Database): Promise<void>;
}

export async function createTables(database: Database, tables: TableDefinition[]): Promise<void> {
  for (const statement of tables.flatMap(database.dialect.createTable)) await database.write(new Sql(statement));
}

async function unlessFound(database: Database, search: Sql, statement: string): Promise<void> {
  if ((await database.rows(search)).length === 0) await database.write(new Sql(statement));
}

export async function addColumns(database: Database, table: string, columns: Record<string, string>): Promise<void> {
  const { columnExists, addColumn } = database.dialect;
  for (const [name, type] of Object.entries(columns)) {
    await unlessFound(database, columnExists(table, name), addColumn(table, name, type));
  }
}

export function renameColumn(database: Database, table: string, from: string, to: string): Promise<void> {
  const statement = `ALTER TABLE ${table} RENAME COLUMN ${from} TO ${to}`;
  return unlessFound(database, database.dialect.columnExists(table, to), statement);
}

export function addIndex(database: Database, table: string, name: string, columns: string): Promise<void> {
  const statement = `CREATE INDEX ${name} ON ${table} (${columns})`;
  return unlessFound(database, database.dialect.indexExists(table, name), statement);
}

/**
 * Changes or moves the rows of a table with a numeric `id`, a range at a time, so that no statement locks many.
 * `statement` gets the condition for one range, and must leave alone the rows that it has done before.
 */
export async function inBatches(
  database: Database,
  table: string,
  statement: (range: Sql) => Sql,
  size = 5000,
): Promise<void> {
  for (let done = 0; ; ) {
    const [batch] = await database.rows<{ last: number | null }>(
      sql`SELECT MAX(id) AS last FROM (SELECT id FROM ${new Sql(table)} WHERE id > ${done} ORDER BY id LIMIT ${size}) AS batch`,
    );
    if (!batch?.last) return;
    await database.write(statement(sql`id > ${done} AND id <= ${batch.last}`));
    done = batch.last;
  }
}
