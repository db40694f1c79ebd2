import { sql } from '../../sql.js';
import type { Database } from '../../store.js';
import { idRanges, type Migrating } from '../steps.js';

/** A reason was "code: sentence" in one column. Its sentence is kept whole, as the parameter `text`. */
export async function splitReasons(database: Migrating): Promise<void> {
  for await (const range of idRanges(database, 'belfry_runs', 'Giving reasons their codes')) {
    await database.write(sql`UPDATE belfry_runs SET
          reason_code = CASE WHEN reason_params LIKE 'postponed: The trigger was changed%' THEN 'postponed.changed'
                             ELSE SUBSTR(reason_params, 1, INSTR(reason_params, ': ') - 1) END,
          reason_params = JSON_OBJECT('text', SUBSTR(reason_params, INSTR(reason_params, ': ') + 2))
        WHERE ${range} AND reason_params IS NOT NULL AND reason_code IS NULL`);
  }
}

/** The runs whose confirmUrl is being asked waited in a lane, and are now followed as remote tasks. */
export async function moveConfirmations(database: Database): Promise<void> {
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
  await database.write(sql`UPDATE belfry_runs SET lane = '', due_at = NULL WHERE state = 'unconfirmed' AND lane <> ''`);
}

/** A channel's job holds the default `onUnknown` of its type, and DingTalk's is now `retry`. */
export async function letDingtalkRetry(database: Database): Promise<void> {
  const channels = await database.rows<{ job: string; definition: string }>(
    sql`SELECT job, definition FROM belfry_jobs WHERE job LIKE 'belfry.deliver.%'`,
  );
  for (const { job, definition } of channels) {
    const { params } = JSON.parse(definition) as { params?: { type?: string; onUnknown?: string } };
    if (params?.type !== 'dingtalk' || params.onUnknown) continue;
    const changed = definition.replace('"onUnknown":"confirm"', '"onUnknown":"retry"');
    await database.write(
      sql`UPDATE belfry_jobs SET definition = ${changed} WHERE job = ${job} AND definition = ${definition}`,
    );
  }
}

/** Those with no bytes are tombstones, which lost nothing. */
export async function alertOnDeadLetters(database: Migrating): Promise<void> {
  for await (const range of idRanges(database, 'belfry_dead_letters', 'Marking dead letters for alerts', 200)) {
    await database.write(sql`UPDATE belfry_dead_letters SET alert_to = job WHERE ${range} AND bytes IS NOT NULL`);
  }
}
