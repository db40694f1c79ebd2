import type { Migration } from '../steps.js';
import { createTables } from '../steps.js';
import { initialTables } from './tables.js';
export const initial: Migration = { allowsOlder: false, up: (database) => createTables(database, initialTables) };
