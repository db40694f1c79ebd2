import { join } from 'node:path';
import { mavenClassPath } from '../../scripts/stack/downloads.js';
import { account, host, ports } from '../../scripts/stack/layout.js';
import { Child } from '../child.js';
import type { Contender, Session } from '../contender.js';
import { createDatabase } from '../database.js';
import { Ledger } from '../ledger.js';

// The driver's options are those that HikariCP advises for MySQL.
const driverOptions = new URLSearchParams({
  sslMode: 'DISABLED',
  allowPublicKeyRetrieval: 'true',
  cachePrepStmts: 'true',
  prepStmtCacheSize: '250',
  prepStmtCacheSqlLimit: '2048',
  useServerPrepStmts: 'true',
  useLocalSessionState: 'true',
  elideSetAutoCommits: 'true',
  sessionVariables: "transaction_isolation='READ-COMMITTED'",
});

async function open(): Promise<Session> {
  const jars = await mavenClassPath('quartz', join(import.meta.dirname, 'pom.xml'));
  const database = await createDatabase();
  const ledger = new Ledger();
  const url = `jdbc:mysql://${host}:${ports.mysql}/${database.name}?${driverOptions}`;
  const peer = new Child(
    'quartz',
    ['java', '-cp', jars, join(import.meta.dirname, 'Peer.java'), url, account.username, account.password],
    ledger.variables,
  );
  await peer.printed(/ready/);
  let stored = 0;
  return {
    processes: [peer],
    setTimers: async (timers) => {
      peer.process.stdin.write(`${timers.map(({ key, at }) => `${key} ${at}\n`).join('')}\n`);
      await peer.printed(/stored/);
      stored += timers.length;
    },
    addCrons: () => Promise.reject(new Error('Quartz is measured on timers only')),
    // Quartz keeps no history: it stores an outcome by deleting the trigger.
    hasFinished: async () => !(await database.number('SELECT 1 FROM QRTZ_TRIGGERS LIMIT 1')),
    countWaiting: () => database.number('SELECT COUNT(*) FROM QRTZ_TRIGGERS'),
    close: async () => {
      await peer.stop();
      const left = await database.number('SELECT COUNT(*) FROM QRTZ_TRIGGERS');
      await database.drop();
      return { calls: ledger.take(), succeeded: stored - left };
    },
  };
}

export const quartz: Contender = { name: 'Quartz', open };
