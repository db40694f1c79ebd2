import type { TableDefinition } from '../../store.js';

export const poolTables: TableDefinition[] = [
  {
    name: 'belfry_members',
    columns: {
      id: 'serial',
      pool: 'varchar(64) NOT NULL',
      url: 'varchar(255) NOT NULL',
      source: 'varchar(16) NOT NULL',
      weight: 'int NOT NULL',
      position: 'int NOT NULL',
      credit: 'int NOT NULL',
      seen_at: 'bigint',
      alive_until: 'bigint',
      failures: 'int NOT NULL',
      cause: 'text',
      retry_at: 'bigint',
    },
    uniqueIndexes: { members_once: 'pool, url' },
  },
  {
    name: 'belfry_errands',
    columns: {
      id: 'serial',
      run_id: 'bigint NOT NULL',
      attempt: 'int NOT NULL',
      job: 'varchar(160) NOT NULL',
      handler: 'varchar(128) NOT NULL',
      place: 'varchar(255) NOT NULL',
      slot: 'int NOT NULL',
      params: 'text NOT NULL',
      memo: 'text NOT NULL',
      created_at: 'bigint NOT NULL',
      deadline: 'bigint NOT NULL',
      follow_at: 'bigint NOT NULL',
      has_reported: 'smallint NOT NULL',
      closing_since: 'bigint',
      logged_lines: 'int NOT NULL',
      logged_bytes: 'int NOT NULL',
    },
    indexes: { errands_due: 'handler, follow_at', errands_by_place: 'place, slot', errands_by_birth: 'created_at' },
  },
];
