import { listTables } from './migrations/steps.js';
import { advanceRunIdsTo } from './run-ids.js';
import { sql } from './sql.js';
import type { Database } from './store.js';

/** Differs between servers, and between two starts of one. Any user may read this table, even with its schema off. */
async function identify(connection: Database): Promise<string> {
  // Both terms count to the start of the statement, so their difference is exact.
  const [row] = await connection.rows<{ server: string }>(
    sql`SELECT CONCAT_WS(' ', @@server_uuid, UNIX_TIMESTAMP() - (
          SELECT variable_value FROM performance_schema.global_status WHERE variable_name = 'Uptime'
        )) AS server`,
  );
  return String(row?.server);
}

async function advanceRunIdsIfAny(connection: Database): Promise<void> {
  if (!(await listTables(connection)).includes('belfry_runs')) return;
  await connection.write(sql`BEGIN`);
  const [clock] = await connection.rows<{ now: number }>(sql`SELECT ${connection.dialect.now} AS now`);
  await advanceRunIdsTo(connection, Number(clock?.now));
  await connection.write(sql`COMMIT`);
}

/**
 * Makes the step that each new connection passes before it is used. Another server, or one that has restarted, may lack
 * the last commits, so run ids move ahead there as they do when a process starts. If it rejects, close the connection.
 */
export function followServerChanges(): (connection: Database) => Promise<void> {
  let known: string | undefined;
  let advancing: Promise<void> | undefined;
  return async (connection) => {
    const server = await identify(connection);
    known ??= server;
    while (known !== server) {
      // One connection does it and the others wait, since several would deadlock over the same id.
      advancing ??= advanceRunIdsIfAny(connection)
        .then(() => {
          known = server;
        })
        .finally(() => {
          advancing = undefined;
        });
      await advancing;
    }
  };
}
