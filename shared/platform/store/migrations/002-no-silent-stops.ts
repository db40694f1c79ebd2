import { sql } from '../sql.js';
import type { Migration } from './steps.js';
import { addColumns, addIndex, createTables, inBatches } from './steps.js';

const job = 'varchar(160) NOT NULL';

export const noSilentStops: Migration = {
  allowsOlder: true,
  up: async (database) => {
    await addColumns(database, 'belfry_schema', { allows_older: 'smallint' });
    await addColumns(database, 'belfry_runs', { input_fault: 'text', output_fault: 'text' });
    await addColumns(database, 'belfry_jobs', {
      swept_at: 'bigint',
      requeue_after: 'bigint',
      cancel_up_to: 'bigint',
      cancel_reason: 'text',
    });
    await addIndex(database, 'belfry_jobs', 'jobs_to_sweep', 'swept_at');
    await addColumns(database, 'belfry_dead_letters', { alert_to: 'varchar(160)' });
    // Those with no bytes are tombstones, which lost nothing.
    await inBatches(
      database,
      'belfry_dead_letters',
      (range) => sql`UPDATE belfry_dead_letters SET alert_to = job WHERE ${range} AND bytes IS NOT NULL`,
      200,
    );
    await addIndex(database, 'belfry_dead_letters', 'dead_letters_open', 'replayed_at, alert_to');
    await createTables(database, [
      {
        name: 'belfry_last_successes',
        columns: {
          id: 'serial',
          job,
          shard: 'int NOT NULL',
          run_id: 'bigint NOT NULL',
          run: 'text NOT NULL',
          output_fault: 'text',
        },
        uniqueIndexes: { last_successes_once: 'job, shard' },
      },
      {
        name: 'belfry_filter_stats',
        columns: {
          id: 'serial',
          job,
          part: 'varchar(16) NOT NULL',
          filter_hash: 'varchar(64) NOT NULL',
          events: 'int NOT NULL',
          unseen: 'text NOT NULL',
          missed: 'text NOT NULL',
          suspect: 'text',
        },
        uniqueIndexes: { filter_stats_once: 'job, part' },
      },
      {
        name: 'belfry_time_rules',
        columns: { version: 'varchar(64) NOT NULL', first_seen_at: 'bigint NOT NULL' },
        primaryKey: 'version',
      },
    ]);
  },
};
