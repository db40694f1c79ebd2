import type { Tables } from '../steps.js';

/** Times are epoch milliseconds, so no zone setting can move them. The row types say what each column means. */
export const mainTables: Tables = {
  belfry_schema: (table) => {
    // As an `integer` key, SQLite would make it the row id.
    table.specificType('version', 'int').notNullable();
    table.primary(['version']);
  },
  belfry_jobs: (table) => {
    table.string('job', 160).notNullable();
    table.text('definition', 'longtext').notNullable();
    table.text('keywords', 'longtext').notNullable();
    table.integer('version').notNullable();
    table.string('added_hash', 64);
    table.smallint('zone_assumed').notNullable();
    table.smallint('serialised').notNullable();
    table.string('state', 16).notNullable();
    table.text('state_note', 'longtext');
    table.bigint('anchor_at');
    table.bigint('next_slot');
    table.bigint('next_fire_at');
    table.bigint('last_fired_at');
    table.bigint('open_slot');
    table.bigint('postponed_slot');
    table.bigint('postponed_to');
    table.string('holder', 300);
    table.smallint('has_waiters').notNullable();
    table.integer('failures').notNullable();
    table.bigint('failing_since');
    table.text('event_start', 'longtext');
    table.bigint('created_at').notNullable();
    table.bigint('updated_at').notNullable();
    table.primary(['job']);
    table.index(['next_fire_at'], 'jobs_due');
    table.index(['state', 'job'], 'jobs_by_state');
  },
  belfry_job_links: (table) => {
    table.string('kind', 16).notNullable();
    table.string('target', 255).notNullable();
    table.string('job', 160).notNullable();
    table.primary(['kind', 'target', 'job']);
    table.index(['job'], 'job_links_by_job');
  },
  belfry_calendars: (table) => {
    table.string('name', 64).notNullable();
    table.text('days', 'longtext').notNullable();
    table.primary(['name']);
  },
  belfry_runs: (table, types) => {
    table.specificType('id', types.serial);
    table.string('job', 160).notNullable();
    table.string('source', 8).notNullable();
    table.string('run_key', 255).notNullable();
    table.integer('shard').notNullable();
    table.integer('shards').notNullable();
    table.string('state', 16).notNullable();
    table.text('reason', 'longtext');
    table.string('lane', 210).notNullable();
    table.integer('lane_rank').notNullable();
    table.bigint('due_at');
    table.smallint('droppable').notNullable();
    table.integer('attempt').notNullable();
    table.integer('retries').notNullable();
    table.smallint('in_doubt').notNullable();
    table.bigint('scheduled_for').notNullable();
    table.bigint('set_at');
    table.bigint('fired_at');
    table.bigint('received_at');
    table.bigint('started_at');
    table.bigint('late_by');
    table.bigint('finished_at');
    table.bigint('result_deadline');
    table.bigint('heartbeat_timeout');
    table.string('worker', 255);
    table.bigint('parent_id');
    table.string('traceparent', 55);
    table.string('pinned_to', 255);
    table.text('error', 'longtext');
    table.text('input', 'longtext');
    table.text('output', 'longtext');
    table.text('progress', 'longtext');
    // The key comes first, so that this index also finds a run by its business key alone.
    table.unique(['run_key', 'job', 'source', 'shard'], { indexName: 'runs_once' });
    // An index on a changing column slows every step of every run, so the first two serve all the loops.
    table.index(['state', 'lane', 'lane_rank', 'due_at'], 'runs_by_lane');
    table.index(['job', 'state'], 'runs_by_job');
    table.index(['scheduled_for'], 'runs_by_plan');
    table.index(['parent_id'], 'runs_by_parent');
  },
  belfry_attempts: (table, types) => {
    table.specificType('id', types.serial);
    table.bigint('run_id').notNullable();
    table.integer('attempt').notNullable();
    table.string('worker', 255);
    table.bigint('started_at');
    table.bigint('finished_at').notNullable();
    table.string('outcome', 16).notNullable();
    table.text('error', 'longtext');
    table.text('stack', 'longtext');
    table.index(['run_id'], 'attempts_by_run');
  },
  belfry_run_logs: (table, types) => {
    table.specificType('id', types.serial);
    table.bigint('run_id').notNullable();
    table.integer('attempt').notNullable();
    table.bigint('logged_at').notNullable();
    table.string('level', 8).notNullable();
    table.text('line', 'longtext').notNullable();
    table.index(['run_id'], 'run_logs_by_run');
  },
  belfry_commands: (table, types) => {
    table.specificType('id', types.serial);
    table.string('identity', 64).notNullable();
    table.string('body_hash', 64).notNullable();
    table.string('actor', 255).notNullable();
    table.string('command_id', 400).notNullable();
    table.string('type', 64);
    table.string('job', 160);
    table.string('via', 8).notNullable();
    table.text('data', 'longtext');
    table.text('replaced', 'longtext');
    table.text('became', 'longtext');
    table.text('reply', 'longtext').notNullable();
    table.bigint('applied_at').notNullable();
    table.bigint('kept_from').notNullable();
    table.unique(['identity'], { indexName: 'commands_once' });
    table.index(['job'], 'commands_by_job');
    table.index(['kept_from'], 'commands_by_age');
  },
  belfry_outbox: (table, types) => {
    table.specificType('id', types.serial);
    table.bigint('written_at').notNullable();
    table.bigint('relay_at').notNullable();
    table.specificType('messages', types.blob).notNullable();
    table.index(['relay_at'], 'outbox_due');
  },
  belfry_dead_letters: (table, types) => {
    table.specificType('id', types.serial);
    table.string('identity', 64).notNullable();
    table.string('topic', 255).notNullable();
    table.integer('topic_partition');
    table.string('topic_offset', 24);
    table.bigint('sent_at').notNullable();
    table.string('job', 160);
    table.text('reason', 'longtext').notNullable();
    table.text('headers', 'longtext').notNullable();
    table.specificType('bytes', types.blob);
    table.smallint('truncated').notNullable();
    table.bigint('stored_at').notNullable();
    table.bigint('replayed_at');
    table.unique(['identity'], { indexName: 'dead_letters_once' });
    table.index(['stored_at'], 'dead_letters_by_age');
  },
  belfry_incidents: (table) => {
    table.string('subject', 330).notNullable();
    table.string('job', 160).notNullable();
    table.string('sender', 160);
    table.string('kind', 16).notNullable();
    table.text('cause', 'longtext').notNullable();
    table.bigint('run_id');
    table.bigint('opened_at').notNullable();
    table.bigint('troubled_at').notNullable();
    table.integer('troubles').notNullable();
    table.integer('failures').notNullable();
    table.string('failed_key', 255);
    table.bigint('recovered_by');
    table.bigint('recovered_at');
    table.bigint('closed_at');
    table.integer('relapses').notNullable();
    table.string('kinds', 100).notNullable();
    table.smallint('has_news').notNullable();
    table.bigint('told_at');
    table.string('told_to', 64);
    table.integer('reminders').notNullable();
    table.string('escalation', 8).notNullable();
    table.bigint('due_at');
    table.primary(['subject']);
    table.index(['job'], 'incidents_by_job');
    table.index(['due_at'], 'incidents_due');
  },
  belfry_subscribers: (table, types) => {
    table.specificType('id', types.serial);
    table.string('list', 64).notNullable();
    table.string('email', 255).notNullable();
    table.string('name', 255).notNullable();
    table.string('state', 16).notNullable();
    table.bigint('changed_at').notNullable();
    table.unique(['list', 'email'], { indexName: 'subscribers_once' });
  },
  belfry_signing_keys: (table) => {
    table.string('purpose', 32).notNullable();
    table.string('secret', 64).notNullable();
    table.primary(['purpose']);
  },
  belfry_reports: (table) => {
    table.bigint('id').notNullable();
    table.string('job', 160).notNullable();
    table.integer('edition').notNullable();
    table.string('kind', 16).notNullable();
    table.string('day', 10).notNullable();
    table.text('title', 'longtext').notNullable();
    table.bigint('planned_at').notNullable();
    table.bigint('created_at').notNullable();
    table.text('message', 'longtext').notNullable();
    table.text('items', 'longtext').notNullable();
    table.text('marks', 'longtext').notNullable();
    table.primary(['id']);
    table.unique(['job', 'edition'], { indexName: 'reports_once' });
    table.index(['job', 'planned_at'], 'reports_by_plan');
    table.index(['created_at'], 'reports_by_age');
  },
  belfry_tallies: (table, types) => {
    table.specificType('id', types.serial);
    table.string('prefix', 128).notNullable();
    table.bigint('minute').notNullable();
    table.integer('succeeded').notNullable();
    table.integer('failed').notNullable();
    table.integer('skipped').notNullable();
    table.integer('cancelled').notNullable();
    table.integer('started').notNullable();
    table.double('total_lag').notNullable();
    table.bigint('worst_lag').notNullable();
    table.unique(['prefix', 'minute'], { indexName: 'tallies_once' });
  },
  belfry_tally_marks: (table) => {
    table.string('prefix', 128).notNullable();
    table.bigint('counted_to').notNullable();
    table.primary(['prefix']);
  },
  belfry_workers: (table) => {
    table.string('id', 64).notNullable();
    table.string('name', 255).notNullable();
    table.text('queues', 'longtext').notNullable();
    table.text('handlers', 'longtext').notNullable();
    table.bigint('started_at').notNullable();
    table.bigint('seen_at').notNullable();
    table.primary(['id']);
  },
};
