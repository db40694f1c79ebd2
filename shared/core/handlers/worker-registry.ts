import type { WorkerInfo } from '../../../schemas/messages.js';
import { toIso } from '../../../schemas/time.js';
import { sql } from '../../platform/store/sql.js';
import type { Database, Store } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';
import { descriptorOf } from './registry.js';

interface WorkerRow {
  id: string;
  name: string;
  queues: string;
  handlers: string;
  startedAt: number;
  seenAt: number;
}

const workersTable = new Table<WorkerRow>({
  name: 'belfry_workers',
  primaryKey: 'id',
  fields: ['id', 'name', 'queues', 'handlers', 'startedAt', 'seenAt'],
});

export const announceInterval = 5000;
const silenceAllowed = 3 * announceInterval;

export type Announcement = Pick<WorkerInfo, 'name' | 'queues' | 'handlers'> & { id: string };

/** The registry informs people. No run depends on it. */
export async function announceWorker(store: Store, { id, name, queues, handlers }: Announcement): Promise<void> {
  const { count } = await store.write(sql`UPDATE belfry_workers SET seen_at = ${store.dialect.now} WHERE id = ${id}`);
  if (count > 0) return;
  const now = await store.now();
  const offer = { queues: JSON.stringify(queues), handlers: JSON.stringify(handlers) };
  await workersTable.insert(store, [{ id, name, ...offer, startedAt: now, seenAt: now }]);
}

export function withdrawWorker(database: Database, id: string): Promise<void> {
  return workersTable.delete(database, [id]);
}

export function forgetSilentWorkers(database: Database): Promise<number> {
  return workersTable.deleteFound(database, sql`WHERE seen_at < ${database.dialect.now} - ${10 * silenceAllowed}`);
}

export async function liveWorkers(database: Database): Promise<WorkerInfo[]> {
  const rows = await workersTable.select(
    database,
    sql`WHERE seen_at >= ${database.dialect.now} - ${silenceAllowed} ORDER BY name`,
  );
  return rows.map((row) => ({
    name: row.name,
    queues: JSON.parse(row.queues) as Record<string, number>,
    handlers: JSON.parse(row.handlers) as string[],
    startedAt: toIso(row.startedAt),
    seenAt: toIso(row.seenAt),
  }));
}

/** Why none of these workers can run such a job, if none can. */
export function missingWorker(workers: WorkerInfo[], job: { handler: string; queue: string }): string | undefined {
  const able = workers.filter(({ handlers }) => handlers.includes(job.handler));
  if (able.some(({ queues }) => Object.hasOwn(queues, job.queue))) return undefined;
  const lack = `No live worker has the handler "${job.handler}"`;
  if (able.length > 0) return `${lack} on the queue "${job.queue}"; add that queue to a worker's --queues.`;
  const { service = 'runner', needsFlag } = descriptorOf(job) ?? {};
  if (needsFlag) return `${lack}; start a ${service} with ${needsFlag}.`;
  return `${lack}; ${service === 'runner' ? 'runs wait until one does' : `start the ${service} service`}.`;
}
