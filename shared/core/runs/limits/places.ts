import { chunks, idList, sql, valueRows } from '../../../platform/store/sql.js';
import type { Database } from '../../../platform/store/store.js';

/** An attempt that is under way has one in each of its concurrency limits, and a probe has one in its breaker. */
export interface Place {
  runId: number;
  attempt: number;
  name: string;
}

/** How long the handler of a cancelled run may go on, before its worker hears of that. */
const timeToAbort = 1500;

export async function insertPlaces(database: Database, places: Place[]): Promise<void> {
  for (const chunk of chunks(places)) {
    const values = valueRows(chunk, ['runId', 'attempt', 'name']);
    await database.execute(sql`INSERT INTO belfry_places (run_id, attempt, limit_name) VALUES ${values}`);
  }
}

/** By the name of the limit. A batch counts in full until it is split. */
export async function countPlaces(database: Database, names: string[]): Promise<Map<string, number>> {
  const counts = new Map(names.map((name) => [name, 0]));
  for (const chunk of chunks([...counts.keys()])) {
    const rows = await database.rows<{ name: string; count: number }>(
      sql`SELECT limit_name AS name, COUNT(*) AS count FROM belfry_places ${database.dialect.useIndex('places_by_limit')}
          WHERE limit_name IN (${chunk}) GROUP BY limit_name
          UNION ALL SELECT limit_name, size FROM belfry_place_batches WHERE limit_name IN (${chunk})`,
    );
    for (const { name, count } of rows) counts.set(name, Number(counts.get(name)) + count);
  }
  return counts;
}

/** How many places these runs have in each limit. */
export async function countPlacesOf(database: Database, runIds: number[]): Promise<{ name: string; count: number }[]> {
  if (runIds.length === 0) return [];
  return database.rows(
    sql`SELECT limit_name AS name, COUNT(*) AS count FROM belfry_places WHERE run_id IN (${idList(runIds)}) GROUP BY limit_name`,
  );
}

/** For runs that are locked, and have no attempt under way. */
export async function deletePlaces(database: Database, runIds: number[]): Promise<void> {
  if (runIds.length > 0) await database.execute(sql`DELETE FROM belfry_places WHERE run_id IN (${idList(runIds)})`);
}

/** The places of attempts that have ended without freeing them: by a cancel, or while their job had no limit. */
export function findStalePlaces(database: Database, now: number, limit: number): Promise<Place[]> {
  // A row with no attempt has not been touched since its claim.
  return database.rows(
    sql`SELECT run_id AS runId, place.attempt, limit_name AS name
        FROM belfry_places AS place LEFT JOIN belfry_runs AS run ON run.id = run_id
        WHERE run.id IS NULL OR NOT (run.attempt = 0 OR (run.attempt = place.attempt AND
          (state = 'running' OR (state = 'cancelled' AND finished_at > ${now - timeToAbort}))))
        LIMIT ${limit}`,
  );
}

export function deletePlace(database: Database, { runId, attempt, name }: Place): Promise<unknown> {
  return database.execute(
    sql`DELETE FROM belfry_places WHERE run_id = ${runId} AND attempt = ${attempt} AND limit_name = ${name}`,
  );
}
