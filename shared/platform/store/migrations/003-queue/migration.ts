import { sql } from '../../sql.js';
import {
  addColumns,
  addIndex,
  createTables,
  dropColumn,
  dropIndex,
  type Migration,
  type Tables,
  tableHas,
} from '../steps.js';
import { fillEndings, fillQueue } from './rows.js';

const clusteredTables: Tables = {
  // Its columns are named apart from those of belfry_runs, so that a join needs no prefixes.
  belfry_queue: (table) => {
    table.string('lane_name', 210).notNullable();
    table.bigint('ready_at').notNullable();
    table.bigint('run_id').notNullable();
    table.primary(['lane_name', 'ready_at', 'run_id']);
  },
  belfry_heads: (table) => {
    table.string('lane', 210).notNullable();
    table.string('job', 160).notNullable();
    table.string('route', 210).notNullable();
    table.integer('lane_rank').notNullable();
    table.smallint('backlogged').notNullable();
    table.double('turn_at').notNullable();
    table.bigint('due_at').notNullable();
    table.bigint('from_id').notNullable();
    table.primary(['lane']);
    table.index(['route', 'lane_rank', 'backlogged', 'turn_at'], 'heads_by_route');
  },
};

const tables: Tables = {
  belfry_leases: (table) => {
    table.string('id', 64).notNullable();
    table.string('worker', 255).notNullable();
    table.bigint('received_at').notNullable();
    table.bigint('started_at').notNullable();
    table.bigint('expires_at').notNullable();
    table.text('run_ids', 'longtext').notNullable();
    table.bigint('first_id').notNullable();
    table.bigint('last_id').notNullable();
    table.primary(['id']);
  },
  belfry_endings: (table, types) => {
    table.specificType('id', types.serial);
    table.bigint('ended_at').notNullable();
    table.integer('size').notNullable();
    table.text('run_ids', 'longtext').notNullable();
    table.text('counts', 'longtext').notNullable();
    table.index(['ended_at'], 'endings_by_age');
  },
};

export const queue: Migration = {
  allowsOlder: false,
  up: async (database) => {
    await dropIndex(database, 'belfry_runs', 'runs_by_lane');
    await dropIndex(database, 'belfry_runs', 'runs_by_job');
    await createTables(database, clusteredTables, { clustered: true });
    await createTables(database, tables);
    await addColumns(database, 'belfry_jobs', {
      ahead_slot: (table, name) => table.bigint(name),
      ahead_run: (table, name) => table.bigint(name),
    });

    // The column goes last, so while it is there, the new tables may be filled only in part.
    if (await tableHas(database, 'belfry_runs', 'lane_rank')) {
      for (const table of [sql`belfry_queue`, sql`belfry_endings`]) await database.write(sql`DELETE FROM ${table}`);
      await fillQueue(database);
      await fillEndings(database);
      await dropColumn(database, 'belfry_runs', 'lane_rank');
    }

    // Always 0 so far. With it, a key can have a second run without another rebuild of the largest index.
    await addColumns(database, 'belfry_runs', {
      generation: (table, name) => table.integer(name).notNullable().defaultTo(0),
    });
    // The key comes first, so that this index also finds a run by its business key alone.
    await addIndex(database, 'belfry_runs', 'runs_by_key', ['run_key', 'job', 'source', 'shard', 'generation'], {
      unique: true,
    });
    await dropIndex(database, 'belfry_runs', 'runs_once');
    await addIndex(database, 'belfry_runs', 'runs_by_state', ['state', 'job']);
  },
};
