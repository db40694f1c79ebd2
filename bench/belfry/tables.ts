import type { BenchDatabase } from '../database.js';

const belfryTables = `information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE 'belfry\\_%'`;

async function tableNames(database: BenchDatabase): Promise<string[]> {
  return (await database.rows(`SELECT table_name FROM ${belfryTables} ORDER BY 1`)).map(([name]) => String(name));
}

/** By counting, since the server's own figures are estimates. */
export async function rowCounts(database: BenchDatabase): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const table of await tableNames(database))
    counts[table] = await database.number(`SELECT COUNT(*) FROM ${table}`);
  return counts;
}

/** The data and indexes of all of Belfry's tables, in the pages that InnoDB has given them. */
export async function storedBytes(database: BenchDatabase): Promise<number> {
  await database.run(`ANALYZE TABLE ${await tableNames(database)}; SET SESSION information_schema_stats_expiry = 0`);
  return database.number(`SELECT SUM(data_length + index_length) FROM ${belfryTables}`);
}
