import { schedule } from 'node-cron';
import { purgeCommands } from '../../shared/audit/audit.js';
import { purgeDeadLetters } from '../../shared/dead-letters/dead-letters.js';
import { purgeErrands } from '../../shared/errands/errands.js';
import { purgeJobs } from '../../shared/jobs/purge-jobs.js';
import { enforceTimeRules } from '../../shared/jobs/time-rules.js';
import { Loop } from '../../shared/loops/loop.js';
import { forgetSilentMembers } from '../../shared/pools/members.js';
import { purgeReports } from '../../shared/reports/reports.js';
import { forgetSilentWorkers } from '../../shared/roster/roster.js';
import { expireLeases } from '../../shared/runs/leases.js';
import { purgeRuns } from '../../shared/runs/purge.js';
import { sweepOnce } from '../../shared/runs/sweep.js';
import { checkClock } from '../../shared/runtime/prepare-store.js';
import type { Runtime, Service } from '../../shared/runtime/runtime.js';
import { purgeSnapshots } from '../../shared/snapshots/snapshots.js';
import { tallyRuns } from '../../shared/tallies/tally.js';
import { purgeSessions } from '../../shared/tokens/sessions.js';
import { purgeTokens } from '../../shared/tokens/tokens.js';

interface Chore {
  name: string;
  cron: string;
  /** The share of the time that a backlog may keep it at work. The rest leaves the database to what is more urgent. */
  duty: number;
  /** Answers whether there may be more to do at once. */
  runOnce(runtime: Runtime): Promise<boolean>;
}

export async function purgeHistory({ store, settings }: Runtime): Promise<boolean> {
  const now = await store.now();
  const cutoff = now - settings.retention;
  await forgetSilentWorkers(store);
  await forgetSilentMembers(store, now);
  await purgeErrands(store, cutoff);
  await purgeSessions(store, now);
  await purgeTokens(store, cutoff);
  const more = [
    await purgeRuns(store, cutoff),
    await purgeJobs(store, cutoff),
    await purgeCommands(store, cutoff),
    await purgeDeadLetters(store, cutoff),
    await purgeReports(store, now - settings.reportRetention),
    await purgeSnapshots(store, now - settings.reportRetention),
  ];
  return more.includes(true);
}

const chores: Chore[] = [
  { name: 'Expiring leases', cron: '* * * * * *', duty: 1, runOnce: expireLeases },
  { name: 'Relaying the outbox', cron: '* * * * * *', duty: 1, runOnce: ({ outbox }) => outbox.relayOnce() },
  { name: 'Sweeping the runs of changed jobs', cron: '* * * * * *', duty: 0.5, runOnce: sweepOnce },
  { name: 'Counting runs', cron: '*/5 * * * * *', duty: 0.1, runOnce: ({ store }) => tallyRuns(store) },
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

export function startUpkeep(runtime: Runtime): Service[] {
  return chores.map(({ name, cron, duty, runOnce }) => {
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
