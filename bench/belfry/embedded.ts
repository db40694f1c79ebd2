import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import type { Contender, Session } from '../contender.js';
import { Ledger } from '../ledger.js';
import { callApi, startService } from './service.js';
import { sessionOn } from './session.js';

async function open(): Promise<Session> {
  const ledger = new Ledger();
  const { child, url } = await startService({ ...ledger.variables, BELFRY_DATA: ledger.folder });
  const file = new Sqlite(join(ledger.folder, 'belfry.db'), { readonly: true });
  return sessionOn({
    processes: [child],
    ledger,
    reader: { number: async (statement) => Number(file.prepare(statement).pluck().get() ?? 0) },
    send: async (commands) => void (await callApi(url, '/commands', commands)),
    remove: async () => void file.close(),
  });
}

export const embedded: Contender = { name: 'embedded', open };
