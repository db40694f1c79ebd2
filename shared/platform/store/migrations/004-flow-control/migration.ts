import { sql } from '../../sql.js';
import type { Migration, Tables } from '../steps.js';
import { addColumns, addIndex, createTables, tableHas } from '../steps.js';

const clusteredTables: Tables = {
  belfry_limits: (table) => {
    table.string('name', 230).notNullable();
    table.text('state', 'longtext').notNullable();
    table.bigint('idle_at').notNullable();
    table.primary(['name']);
    table.index(['idle_at'], 'limits_by_age');
  },
  belfry_places: (table) => {
    table.bigint('run_id').notNullable();
    table.integer('attempt').notNullable();
    table.string('limit_name', 230).notNullable();
    table.primary(['run_id', 'attempt', 'limit_name']);
    table.index(['limit_name'], 'places_by_limit');
  },
  belfry_place_batches: (table) => {
    table.string('limit_name', 230).notNullable();
    table.bigint('first_id').notNullable();
    table.integer('size').notNullable();
    table.bigint('taken_at').notNullable();
    table.text('run_ids', 'longtext').notNullable();
    table.primary(['limit_name', 'first_id']);
  },
  belfry_debounces: (table) => {
    table.string('name', 32).notNullable();
    table.bigint('run_id').notNullable();
    table.integer('events').notNullable();
    table.bigint('first_at').notNullable();
    table.bigint('latest_at').notNullable();
    table.bigint('read_at').notNullable();
    table.bigint('kept_from').notNullable();
    table.primary(['name']);
    table.index(['kept_from'], 'debounces_by_age');
  },
  belfry_absorbed_keys: (table) => {
    table.string('name', 32).notNullable();
    table.bigint('run_id').notNullable();
    table.bigint('kept_from').notNullable();
    table.primary(['name']);
    table.index(['kept_from'], 'absorbed_keys_by_age');
  },
};

export const flowControl: Migration = {
  allowsOlder: false,
  up: async (database) => {
    await createTables(database, clusteredTables, { clustered: true });
    await addColumns(database, 'belfry_heads', {
      waits_for: (table, name) => table.string(name, 230),
      served_at: (table, name) => table.bigint(name).notNullable().defaultTo(0),
      expire_after: (table, name) => table.bigint(name),
    });
    await addIndex(database, 'belfry_heads', 'heads_by_limit', ['waits_for', 'served_at']);
    if (!(await tableHas(database, 'belfry_heads', 'heads_by_expiry')))
      await database.write(sql`CREATE INDEX heads_by_expiry ON belfry_heads ((due_at + expire_after))`);
    await database.write(sql`UPDATE belfry_heads SET route = 'notify/belfry.deliver' WHERE route = job`);
  },
};
