import {
  addColumns,
  addIndex,
  type Column,
  createTables,
  type Migration,
  renameColumn,
  type Tables,
} from '../steps.js';
import { alertOnDeadLetters, letDingtalkRetry, moveConfirmations, splitReasons } from './rows.js';

const text: Column = (table, name) => table.text(name, 'longtext');
const bigint: Column = (table, name) => table.bigint(name);

const tables: Tables = {
  belfry_last_successes: (table, types) => {
    table.specificType('id', types.serial);
    table.string('job', 160).notNullable();
    table.integer('shard').notNullable();
    table.bigint('run_id').notNullable();
    table.text('run', 'longtext').notNullable();
    table.text('output_fault', 'longtext');
    table.unique(['job', 'shard'], { indexName: 'last_successes_once' });
  },
  belfry_filter_stats: (table, types) => {
    table.specificType('id', types.serial);
    table.string('job', 160).notNullable();
    table.string('part', 16).notNullable();
    table.string('filter_hash', 64).notNullable();
    table.integer('events').notNullable();
    table.text('unseen', 'longtext').notNullable();
    table.text('missed', 'longtext').notNullable();
    table.text('suspect', 'longtext');
    table.unique(['job', 'part'], { indexName: 'filter_stats_once' });
  },
  belfry_time_rules: (table) => {
    table.string('version', 64).notNullable();
    table.bigint('first_seen_at').notNullable();
    table.primary(['version']);
  },
  // Starts empty: a list with no row here is known by its subscribers.
  belfry_lists: (table) => {
    table.string('name', 64).notNullable();
    table.text('title', 'longtext').notNullable();
    table.smallint('is_active').notNullable();
    table.primary(['name']);
  },
};

export const secondRelease: Migration = {
  allowsOlder: false,
  up: async (database) => {
    // From here on, every statement of an older process on runs fails.
    await renameColumn(database, 'belfry_runs', 'reason', 'reason_params');
    await addColumns(database, 'belfry_runs', {
      input_fault: text,
      output_fault: text,
      reason_code: (table, name) => table.string(name, 40),
    });
    await addColumns(database, 'belfry_schema', { allows_older: (table, name) => table.smallint(name) });
    await addColumns(database, 'belfry_jobs', {
      swept_at: bigint,
      requeue_after: bigint,
      cancel_up_to: bigint,
      cancel_reason: text,
    });
    await addColumns(database, 'belfry_dead_letters', { alert_to: (table, name) => table.string(name, 160) });
    await createTables(database, tables);

    await splitReasons(database);
    await moveConfirmations(database);
    await letDingtalkRetry(database);
    await alertOnDeadLetters(database);

    await addIndex(database, 'belfry_jobs', 'jobs_to_sweep', ['swept_at']);
    await addIndex(database, 'belfry_dead_letters', 'dead_letters_open', ['replayed_at', 'alert_to']);
    await addIndex(database, 'belfry_subscribers', 'subscribers_by_state', ['state', 'changed_at']);
  },
};
