import type { Tables } from '../steps.js';

export const accessTables: Tables = {
  belfry_tokens: (table, types) => {
    table.specificType('id', types.serial);
    table.string('name', 64).notNullable();
    table.string('secret_hash', 64).notNullable();
    table.string('role', 16).notNullable();
    table.text('bounds', 'longtext').notNullable();
    table.string('command_topic', 255);
    table.string('created_by', 64).notNullable();
    table.bigint('created_at').notNullable();
    table.bigint('expires_at');
    table.bigint('last_used_at');
    table.bigint('revoked_at').notNullable();
    table.unique(['secret_hash'], { indexName: 'tokens_by_secret' });
    table.unique(['name', 'revoked_at'], { indexName: 'tokens_by_name' });
  },
  belfry_sessions: (table) => {
    table.string('secret_hash', 64).notNullable();
    table.bigint('token_id');
    table.bigint('expires_at').notNullable();
    table.primary(['secret_hash']);
    table.index(['expires_at'], 'sessions_by_end');
  },
};
