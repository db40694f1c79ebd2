import { setTimeout as sleep } from 'node:timers/promises';
import { serviceNames } from '../cli/start/options.js';
import { livePid } from '../scripts/stack/native-runtime.js';
import { servers } from '../scripts/stack/stack.js';
import { type ClusterSession, cluster } from './belfry/cluster.js';
import { cpuSecondsOf } from './child.js';
import type { Session } from './contender.js';
import type { Sizes } from './sizes.js';
import { runTrial } from './trial.js';

/** The processor time so far of a session's processes, and of the servers unless they are in containers. */
export async function cpuCounters({ processes }: Session): Promise<Record<string, number>> {
  const pids = await Promise.all(servers.map(async (server) => ({ name: server.name, pid: await livePid(server) })));
  const counters: Record<string, number> = {};
  for (const { name, pid } of [...processes, ...pids]) {
    const label = `µs of ${name}`;
    if (pid) counters[label] = (counters[label] ?? 0) + cpuSecondsOf(pid) * 1e6;
  }
  return counters;
}

export async function clusterCounters(session: ClusterSession): Promise<Record<string, number>> {
  return {
    ...(await cpuCounters(session)),
    statements: (await session.database.status('Questions')) - session.database.statements(),
    'ms of lock waits': await session.database.status('Innodb_row_lock_time'),
  };
}

/** What each service takes with nothing to do, once it has started up. */
export async function idle({ idleSeconds }: Sizes): Promise<Record<string, number>> {
  const { result } = await runTrial(cluster([...serviceNames]), 1, async ({ session: { processes } }) => {
    await sleep(idleSeconds * 1000);
    const before = processes.map(({ pid }) => cpuSecondsOf(pid));
    await sleep(idleSeconds * 1000);
    return processes.flatMap(({ name, pid, peakMegabytes }, index) => [
      [`% of a core, ${name}`, (100 * (cpuSecondsOf(pid) - Number(before[index]))) / idleSeconds],
      [`MB, ${name}`, peakMegabytes],
    ]);
  });
  return Object.fromEntries(result);
}
