import type { Attention } from '../../../schemas/overview.js';
import { toIso } from '../../../schemas/time.js';
import type { Access } from '../../../schemas/token.js';
import { inScopeWithDeliveries, type Scope, sees } from '../../../shared/core/access/access.js';
import { countUnreplayed } from '../../../shared/core/events/dead-letters.js';
import { liveWorkers, missingWorker } from '../../../shared/core/handlers/worker-registry.js';
import { countSuspended } from '../../../shared/core/jobs/read-jobs.js';
import { countUnconfirmed, readBacklogs } from '../../../shared/core/runs/backlog.js';
import { overdueBy } from '../../../shared/core/runs/fire.js';
import { inLane, lanes } from '../../../shared/core/runs/lanes.js';
import { runsTable } from '../../../shared/core/runs/run-row.js';
import { readTroubles } from '../../../shared/features/alerts/troubles.js';
import { readBreakers } from '../../../shared/features/channels/channels.js';
import type { Runtime } from '../../../shared/platform/runtime/runtime.js';
import { mostCounted } from '../../../shared/platform/store/search.js';
import { allOf, sql } from '../../../shared/platform/store/sql.js';
import type { Store } from '../../../shared/platform/store/store.js';

const day = 86_400_000;
const mostFailingJobs = 5;

async function failures(store: Store, scope: Scope): Promise<Pick<Attention, 'failed' | 'failingJobs'>> {
  const conditions = allOf(sql`due_at > ${(await store.now()) - day}`, inScopeWithDeliveries(scope));
  const byJob = await store.rows<{ job: string; failed: number; id: number }>(
    sql`SELECT job, COUNT(*) AS failed, MAX(id) AS id
        FROM (SELECT id, job FROM belfry_runs ${inLane(store.dialect, 'failed', lanes.clock)} AND ${conditions}
              ORDER BY due_at DESC LIMIT ${mostCounted}) AS latest
        GROUP BY job ORDER BY MAX(id) DESC`,
  );
  const shown = byJob.slice(0, mostFailingJobs);
  const runs = await runsTable.selectByKeys(
    store,
    shown.map(({ id }) => id),
  );
  return {
    failed: byJob.reduce((total, { failed }) => total + failed, 0),
    failingJobs: shown.map(({ job, failed, id }) => ({
      job,
      failed,
      runId: String(id),
      error: runs.find((run) => run.id === id)?.error ?? null,
    })),
  };
}

/** What needs a person. Every part is read from an index of what is in trouble. */
export async function readAttention({ store, coordination }: Runtime, access: Access): Promise<Attention> {
  const workers = await liveWorkers(store);
  // With Redis away, the rest is still worth seeing.
  const breakers = await readBreakers(store, coordination).catch(() => []);
  return {
    overdueBy: await overdueBy(store),
    ...(await failures(store, access)),
    unconfirmed: await countUnconfirmed(store, access),
    suspended: await countSuspended(store, access),
    deadLetters: await countUnreplayed(store, access),
    troubles: await readTroubles(store, access),
    openBreakers: breakers
      .filter(([channel, { state }]) => state !== 'closed' && sees(access, 'channels', channel))
      .map(([channel, { cause }]) => ({ channel, cause })),
    unserved: (await readBacklogs(store, access))
      .filter((backlog) => missingWorker(workers, backlog))
      .map((backlog) => ({ ...backlog, since: toIso(backlog.since) })),
  };
}
