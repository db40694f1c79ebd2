import { createTables, type Migration } from '../steps.js';
import { accessTables } from './access-tables.js';
import { poolTables } from './pool-tables.js';
import { snapshotTables } from './snapshot-tables.js';
import { mainTables } from './tables.js';

export const initial: Migration = {
  allowsOlder: false,
  up: (database) => createTables(database, { ...mainTables, ...snapshotTables, ...accessTables, ...poolTables }),
};
