import { sql } from '../store/sql.js';
import type { Database } from '../store/store.js';

export async function listExists(database: Database, list: string): Promise<boolean> {
  return (await database.rows(sql`SELECT id FROM belfry_subscribers WHERE list = ${list} LIMIT 1`)).length > 0;
}
