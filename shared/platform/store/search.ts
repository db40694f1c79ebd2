import type { PageRequest } from './page.js';
import { type Sql, sql } from './sql.js';
import type { Database } from './store.js';

const recentRows = 10_000;

export async function selectIds(database: Database, statement: Sql): Promise<number[]> {
  return (await database.rows<{ id: number }>(statement)).map(({ id }) => id);
}

/** The newest ids below the cursor, by sorting all that match. `table` may have an index hint. */
export function sortIds(
  database: Database,
  table: Sql,
  conditions: Sql,
  { limit, cursor = Number.MAX_SAFE_INTEGER }: PageRequest<number>,
): Promise<number[]> {
  // The sums hide the primary key from the planner.
  return selectIds(
    database,
    sql`SELECT id FROM ${table} WHERE id + 0 < ${cursor} AND ${conditions} ORDER BY id + 0 DESC LIMIT ${limit}`,
  );
}

/**
 * The ids of the newest rows that match, where no one index is in that order. What is common is found among the latest
 * rows, and what is rare by sorting the few entries of its own index. Left alone, a database reads the whole table.
 */
export async function findNewestIds(
  database: Database,
  table: Sql,
  conditions: Sql,
  { limit, cursor = Number.POSITIVE_INFINITY }: PageRequest<number>,
  findOlder = (page: PageRequest<number>) => sortIds(database, table, conditions, page),
): Promise<number[]> {
  const last = Math.min(cursor - 1, Number.MAX_SAFE_INTEGER);
  // Counted off, since ids leave gaps.
  const [first = 0] = await selectIds(
    database,
    sql`SELECT id FROM ${table} ${database.dialect.inIdOrder} WHERE id <= ${last} ORDER BY id DESC LIMIT 1 OFFSET ${recentRows}`,
  );
  const recent = await selectIds(
    database,
    sql`SELECT id FROM ${table} ${database.dialect.inIdOrder}
        WHERE id BETWEEN ${first} AND ${last} AND ${conditions} ORDER BY id DESC LIMIT ${limit}`,
  );
  if (recent.length === limit || first === 0) return recent;
  return [...recent, ...(await findOlder({ cursor: first, limit: limit - recent.length }))];
}

/** A count stops here, so that it costs the same however much there is. */
export const mostCounted = 10_000;

/** `rows` is a table's name, and all that follows it. */
export async function countRows(database: Database, rows: Sql): Promise<number> {
  const [row] = await database.rows<{ count: number }>(
    sql`SELECT COUNT(*) AS count FROM (SELECT 1 FROM ${rows} LIMIT ${mostCounted}) AS counted`,
  );
  return row?.count ?? 0;
}
