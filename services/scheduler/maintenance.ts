import { schedule } from 'node-cron';
import { Loop } from '../../shared/base/loops/loop.js';
import { purgeSessions } from '../../shared/core/access/sessions.js';
import { purgeTokens } from '../../shared/core/access/tokens.js';
import { purgeCommands } from '../../shared/core/commands/audit.js';
import { purgeDeadLetters } from '../../shared/core/events/dead-letters.js';
import { forgetSilentWorkers } from '../../shared/core/handlers/worker-registry.js';
import { purgeJobs } from '../../shared/core/jobs/purge-jobs.js';
import { enforceTimeRules } from '../../shared/core/jobs/time-rules.js';
import { expireLeases } from '../../shared/core/runs/leases.js';
import { purgeRuns } from '../../shared/core/runs/purge.js';
import { sweepOnce } from '../../shared/core/runs/sweep.js';
import { purgeIncidents } from '../../shared/features/alerts/incident.js';
import { purgeSnapshots } from '../../shared/features/kubernetes/snapshot/snapshots.js';
import { forgetSilentMembers } from '../../shared/features/pools/members.js';
import { purgeRemoteTasks } from '../../shared/features/remote-tasks/remote-task.js';
import { purgeReports } from '../../shared/features/reports/reports.js';
import { countEndedRuns } from '../../shared/features/stats/count-runs.js';
import { purgeDeletedSubscribers } from '../../shared/features/subscribers/lists.js';
import { checkClock } from '../../shared/platform/runtime/prepare-store.js';
import type { Runtime, Service } from '../../shared/platform/runtime/runtime.js';

interface MaintenanceTask {
  name: string;
  cron: string;
  /** The share of the time that a backlog may keep it at work. The rest leaves the database to what is more urgent. */
  duty: number;
  /** Returns whether there may be more to do at once. */
  runOnce(runtime: Runtime): Promise<boolean>;
}

export async function purgeHistory({ store, settings }: Runtime): Promise<boolean> {
  const now = await store.now();
  const cutoff = now - settings.retention;
  await forgetSilentWorkers(store);
  await forgetSilentMembers(store, now);
  await purgeRemoteTasks(store, cutoff);
  await purgeSessions(store, now);
  await purgeTokens(store, cutoff);
  const more = [
    await purgeRuns(store, cutoff),
    await purgeJobs(store, cutoff),
    await purgeCommands(store, cutoff),
    await purgeDeadLetters(store, cutoff),
    await purgeDeletedSubscribers(store, now),
    await purgeReports(store, now - settings.reportRetention),
    await purgeSnapshots(store, now - settings.reportRetention),
  ];
  await purgeIncidents(store);
  return more.includes(true);
}

const tasks: MaintenanceTask[] = [
  { name: 'Expiring leases', cron: '* * * * * *', duty: 1, runOnce: expireLeases },
  { name: 'Relaying the outbox', cron: '* * * * * *', duty: 1, runOnce: ({ outbox }) => outbox.relayOnce() },
  { name: 'Sweeping the runs of changed jobs', cron: '* * * * * *', duty: 0.5, runOnce: sweepOnce },
  { name: 'Counting runs', cron: '*/5 * * * * *', duty: 0.1, runOnce: ({ store }) => countEndedRuns(store) },
  { name: 'Purging history', cron: '*/10 * * * * *', duty: 0.1, runOnce: purgeHistory },
  {
    name: 'Correcting next times',
    cron: '*/5 * * * *',
    duty: 1,
    runOnce: ({ store }) => enforceTimeRules(store).then(() => false),
  },
  {
    name: 'Checking the clock',
    cron: '*/10 * * * *',
    duty: 1,
    runOnce: (runtime) => checkClock(runtime).then(() => false),
  },
];

export function startMaintenance(runtime: Runtime): Service[] {
  return tasks.map(({ name, cron, duty, runOnce }) => {
    const step = async (): Promise<number> => {
      const start = performance.now();
      return (await runOnce(runtime)) ? (performance.now() - start) * (1 / duty - 1) : Number.POSITIVE_INFINITY;
    };
    const loop = new Loop(name, runtime.log, step).start();
    // A tick that is missed is made up by the next.
    const ticks = schedule(cron, () => loop.wake(), { suppressMissedWarning: true });
    return {
      stop: async () => {
        await ticks.destroy();
        await loop.stop();
      },
    };
  });
}
