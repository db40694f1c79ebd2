import { listTables } from '../../shared/platform/store/migrations/steps.js';
import { type Sql, sql } from '../../shared/platform/store/sql.js';
import type { Database } from '../../shared/platform/store/store.js';
import { clustered } from './mode.js';

function mysqlQuestions(table: string): Sql[] {
  const where = sql`WHERE table_schema = DATABASE() AND table_name = ${table}`;
  return [
    sql`SELECT engine, table_collation FROM information_schema.tables ${where}`,
    sql`SELECT column_name, column_type, is_nullable, column_default, collation_name, extra
        FROM information_schema.columns ${where} ORDER BY ordinal_position`,
    sql`SELECT index_name, non_unique, column_name, sub_part, collation
        FROM information_schema.statistics ${where} ORDER BY index_name, seq_in_index`,
  ];
}

function sqliteQuestions(table: string): Sql[] {
  // SQLite has one type for all these names.
  const type = sql`CASE LOWER(type) WHEN 'int' THEN 'integer' WHEN 'smallint' THEN 'integer'
                   WHEN 'double' THEN 'float' ELSE LOWER(type) END`;
  return [
    sql`SELECT sql LIKE '%AUTOINCREMENT%' AS counts, sql LIKE '%WITHOUT ROWID' AS clustered
        FROM sqlite_schema WHERE name = ${table}`,
    sql`SELECT name, ${type} AS type, "notnull", dflt_value, pk FROM pragma_table_info(${table}) ORDER BY cid`,
    sql`SELECT list.name, list."unique", part.name AS part, part.coll, part."desc"
        FROM pragma_index_list(${table}) AS list, pragma_index_xinfo(list.name) AS part ORDER BY list.name, part.seqno`,
  ];
}

/** The options, columns and indexes of each table, as the database reports them. */
export async function describeSchema(database: Database): Promise<Record<string, unknown[]>> {
  const tables: Record<string, unknown[]> = {};
  for (const table of await listTables(database)) {
    const questions = clustered ? mysqlQuestions(table) : sqliteQuestions(table);
    tables[table] = await Promise.all(questions.map((question) => database.rows(question)));
  }
  return tables;
}
