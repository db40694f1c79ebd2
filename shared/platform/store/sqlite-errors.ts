import type { Fault } from './knex-store.js';

/** SQLite's primary result codes that say nothing against the statement. */
const setupCodes = /^SQLITE_(NOTADB|CANTOPEN|READONLY|PERM|AUTH)/;
const outageCodes = /^SQLITE_(FULL|IOERR|NOLFS|BUSY|LOCKED|PROTOCOL|NOMEM|INTERRUPT|ABORT|SCHEMA|CORRUPT|INTERNAL)/;

export function classifySqliteError(error: unknown): Fault {
  const { code = '', message = '' } = error as { code?: string; message?: string };
  if (code === 'SQLITE_CONSTRAINT_UNIQUE' || code === 'SQLITE_CONSTRAINT_PRIMARYKEY') return 'duplicate';
  // A schema that lacks something has no code of its own.
  if (setupCodes.test(code) || /^no such (table|column|index)|has no column named/.test(message)) return 'setup';
  return outageCodes.test(code) || /database connection is (not open|busy)/.test(message) ? 'outage' : 'statement';
}
