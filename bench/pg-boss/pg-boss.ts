import { join } from 'node:path';
import PgBoss from 'pg-boss';
import { chunks } from '../../shared/platform/store/sql.js';
import { Child } from '../child.js';
import { type Contender, requestSize, type Session } from '../contender.js';
import { cpuCounters } from '../costs.js';
import { Ledger } from '../ledger.js';
import { type Postgresql, startPostgresql } from './postgresql.js';

interface PgBossSession extends Session {
  server: Postgresql;
}

/** PostgreSQL runs for this session only, so that it takes nothing from the other contenders. */
async function open(): Promise<PgBossSession> {
  const server = await startPostgresql();
  const ledger = new Ledger();
  const script = join(import.meta.dirname, 'worker.mjs');
  const worker = new Child('worker', [process.execPath, script, server.url], ledger.variables);
  await worker.printed(/ready/);
  const boss = await new PgBoss({ connectionString: server.url, supervise: false, schedule: false }).start();
  const countOf = async (condition: string): Promise<number> =>
    Number((await boss.getDb().executeSql(`SELECT COUNT(*) FROM pgboss.job WHERE ${condition}`, [])).rows[0].count);
  return {
    server,
    processes: [worker],
    setTimers: async (timers) => {
      for (const batch of chunks(timers, requestSize)) {
        await boss.insert(batch.map(({ key, at }) => ({ name: 'bench', data: { key }, startAfter: new Date(at) })));
      }
      // Autovacuum would do this within a minute. Until then, statements are planned for an empty table.
      await boss.getDb().executeSql('ANALYZE pgboss.job', []);
    },
    addCrons: () => Promise.reject(new Error('pg-boss is measured on timers only')),
    // The store is asked only once every handler has been called, since asking is work for it too.
    hasFinished: async (count) => ledger.count() >= count && (await countOf(`state = 'completed'`)) >= count,
    countWaiting: () => countOf('start_after > now()'),
    close: async () => {
      await worker.stop();
      const succeeded = await countOf(`state = 'completed'`);
      await boss.stop();
      await server.remove();
      return { calls: ledger.take(), succeeded };
    },
  };
}

export const pgBoss: Contender<PgBossSession> = { name: 'pg-boss', open };

export async function pgBossCounters(session: PgBossSession): Promise<Record<string, number>> {
  return { ...(await cpuCounters(session)), 'µs of postgresql': session.server.cpuSeconds() * 1e6 };
}
