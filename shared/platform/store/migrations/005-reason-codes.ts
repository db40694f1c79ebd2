import { sql } from '../sql.js';
import type { Migration } from './steps.js';
import { addColumns, inBatches, renameColumn } from './steps.js';

/** A reason was "code: sentence" in one column. Its sentence is kept whole, as the parameter `text`. */
export const reasonCodes: Migration = {
  allowsOlder: false,
  up: async (database) => {
    // Every statement of an older process on runs now fails.
    await renameColumn(database, 'belfry_runs', 'reason', 'reason_params');
    await addColumns(database, 'belfry_runs', { reason_code: 'varchar(40)' });
    await inBatches(
      database,
      'belfry_runs',
      (range) => sql`UPDATE belfry_runs SET
          reason_code = CASE WHEN reason_params LIKE 'postponed: The trigger was changed%' THEN 'postponed.changed'
                             ELSE SUBSTR(reason_params, 1, INSTR(reason_params, ': ') - 1) END,
          reason_params = JSON_OBJECT('text', SUBSTR(reason_params, INSTR(reason_params, ': ') + 2))
        WHERE ${range} AND reason_params IS NOT NULL AND reason_code IS NULL`,
    );
    // The runs whose confirmUrl is being asked waited in a lane, and are now followed as remote tasks.
    const isAsked = sql`state = 'unconfirmed' AND lane IN ('confirm:http', 'confirm:pool')`;
    await database.write(
      sql`DELETE FROM belfry_errands WHERE handler = 'confirm' AND run_id IN (SELECT id FROM belfry_runs WHERE ${isAsked})`,
    );
    await database.write(
      sql`INSERT INTO belfry_errands (run_id, attempt, job, handler, place, slot, params, memo, created_at, deadline,
                                      follow_at, has_reported, logged_lines, logged_bytes)
          SELECT id, attempt, job, 'confirm', 'confirmUrl', 0, '{}', '{}', due_at, due_at, due_at, 0, 0, 0
          FROM belfry_runs WHERE ${isAsked}`,
    );
    await database.write(
      sql`UPDATE belfry_runs SET lane = '', due_at = NULL WHERE state = 'unconfirmed' AND lane <> ''`,
    );
  },
};
