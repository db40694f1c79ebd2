import type { TableDefinition } from '../../store.js';

export const accessTables: TableDefinition[] = [
  {
    name: 'belfry_tokens',
    columns: {
      id: 'serial',
      name: 'varchar(64) NOT NULL',
      secret_hash: 'varchar(64) NOT NULL',
      role: 'varchar(16) NOT NULL',
      bounds: 'text NOT NULL',
      command_topic: 'varchar(255)',
      created_by: 'varchar(64) NOT NULL',
      created_at: 'bigint NOT NULL',
      expires_at: 'bigint',
      last_used_at: 'bigint',
      revoked_at: 'bigint NOT NULL',
    },
    uniqueIndexes: { tokens_by_secret: 'secret_hash', tokens_by_name: 'name, revoked_at' },
  },
  {
    name: 'belfry_sessions',
    columns: { secret_hash: 'varchar(64) NOT NULL', token_id: 'bigint', expires_at: 'bigint NOT NULL' },
    primaryKey: 'secret_hash',
    indexes: { sessions_by_end: 'expires_at' },
  },
];
