import type { Tables } from '../steps.js';

export const poolTables: Tables = {
  belfry_members: (table, types) => {
    table.specificType('id', types.serial);
    table.string('pool', 64).notNullable();
    table.string('url', 255).notNullable();
    table.string('source', 16).notNullable();
    table.integer('weight').notNullable();
    table.integer('position').notNullable();
    table.integer('credit').notNullable();
    table.bigint('seen_at');
    table.bigint('alive_until');
    table.integer('failures').notNullable();
    table.text('cause', 'longtext');
    table.bigint('retry_at');
    table.unique(['pool', 'url'], { indexName: 'members_once' });
  },
  belfry_errands: (table, types) => {
    table.specificType('id', types.serial);
    table.bigint('run_id').notNullable();
    table.integer('attempt').notNullable();
    table.string('job', 160).notNullable();
    table.string('handler', 128).notNullable();
    table.string('place', 255).notNullable();
    table.integer('slot').notNullable();
    table.text('params', 'longtext').notNullable();
    table.text('memo', 'longtext').notNullable();
    table.bigint('created_at').notNullable();
    table.bigint('deadline').notNullable();
    table.bigint('follow_at').notNullable();
    table.smallint('has_reported').notNullable();
    table.bigint('closing_since');
    table.integer('logged_lines').notNullable();
    table.integer('logged_bytes').notNullable();
    table.index(['handler', 'follow_at'], 'errands_due');
    table.index(['place', 'slot'], 'errands_by_place');
    table.index(['created_at'], 'errands_by_birth');
  },
};
