import { variables } from '../scripts/stack/layout.js';
import { cluster } from './belfry/cluster.js';
import type { LoadedTables } from './belfry/fill.js';
import { callApi, startService } from './belfry/service.js';
import type { Sizes } from './sizes.js';
import { type Burst, burst, percentile } from './workloads.js';

const day = 86_400_000;

/** A burst that shares the database with the purge. */
export async function loadedBurst(tables: LoadedTables, sizes: Sizes): Promise<Burst> {
  await tables.topUp();
  const result = await burst(cluster(undefined, tables.database), sizes, async ({ database }) => ({
    'rows deleted': await database.status('Innodb_rows_deleted'),
  }));
  const left = await tables.countOld();
  if (left === 0 || left >= sizes.loadedHistory) throw new Error('The purge was not at work through the burst');
  return result;
}

/** What the console asks as its main pages open. A team's token asks these too. */
const pagePaths = [
  ...['attention', 'activity', 'upcoming'].map((view) => `/overview/${view}`),
  ...['/jobs?limit=25&recent=12', '/runs?limit=50', '/runs?state=succeeded', '/audit'],
];

function otherPaths(): Record<string, string> {
  const ago = (days: number): string => new Date(Date.now() - days * day).toISOString();
  const paths = [
    ...['?prefix=team7.', '?state=stopped', '?search=nothing'].map((rest) => `/jobs${rest}`),
    ...['', '/why', '/graph'].map((rest) => `/jobs/team7.job7${rest}`),
    ...['job=team7.job7', 'job=bench.timer', 'key=order-123456', 'state=scheduled', 'state=failed'].map(
      (rest) => `/runs?${rest}`,
    ),
    ...['/dead-letters', '/workers', '/diagnosis', '/export'],
  ];
  return {
    ...Object.fromEntries(paths.map((path) => [path, path])),
    '/runs?from&to': `/runs?from=${ago(41)}&to=${ago(39)}`,
  };
}

/** The milliseconds that the API takes over each list and count, as a median of five. */
export async function queryTimes(tables: LoadedTables): Promise<Record<string, number>> {
  await tables.topUp();
  const settings = { ...variables, BELFRY_MYSQL_URL: tables.database.url };
  // With no worker every job would have a warning, and the diagnosis would stop at the first hundred.
  const [{ child, url }, runner] = await Promise.all([startService(settings, 'api'), startService(settings, 'runner')]);
  const timeOf = async (path: string, bearer?: string): Promise<number> => {
    const samples: number[] = [];
    while (samples.length < 5) {
      const start = performance.now();
      await callApi(url, path, undefined, bearer);
      samples.push(performance.now() - start);
    }
    return percentile(samples, 0.5);
  };
  const times: Record<string, number> = {};
  for (const path of pagePaths) times[path] = await timeOf(path);
  for (const [name, path] of Object.entries(otherPaths())) times[name] = await timeOf(path);
  // A tenth of the jobs and history, and one job with all the timers.
  for (const prefix of ['team7.', 'bench.']) {
    const { token } = JSON.parse(await callApi(url, '/tokens', { name: prefix, role: 'viewer', prefixes: [prefix] }));
    for (const path of pagePaths) times[`${path}, as ${prefix}*`] = await timeOf(path, token);
  }
  await Promise.all([child.stop(), runner.child.stop()]);
  return times;
}
