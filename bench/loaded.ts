import { variables } from '../scripts/stack/layout.js';
import { cluster } from './belfry/cluster.js';
import type { LoadedTables } from './belfry/fill.js';
import { callApi, startService } from './belfry/service.js';
import type { Sizes } from './sizes.js';
import { burst, percentile } from './workloads.js';

const day = 86_400_000;

/** The runs a second of a burst that shares the database with the purge. */
export async function loadedBurst(tables: LoadedTables, sizes: Sizes): Promise<number> {
  await tables.topUp();
  const { rate } = await burst(cluster(undefined, tables.database), sizes);
  const left = await tables.countOld();
  if (left === 0 || left >= sizes.loadedHistory) throw new Error('The purge was not at work through the burst');
  return rate;
}

function queryPaths(): Record<string, string> {
  const ago = (days: number): string => new Date(Date.now() - days * day).toISOString();
  const paths = [
    ...['', '?prefix=team7.', '?state=stopped', '/team7.job7', '/team7.job7/why'].map((rest) => `/jobs${rest}`),
    ...['', '?job=team7.job7', '?job=bench.timer', '?key=order-123456'].map((rest) => `/runs${rest}`),
    ...['scheduled', 'succeeded', 'failed'].map((state) => `/runs?state=${state}`),
    ...['/audit', '/dead-letters', '/workers', '/diagnosis'],
  ];
  return {
    ...Object.fromEntries(paths.map((path) => [path, path])),
    '/runs?from&to': `/runs?from=${ago(41)}&to=${ago(39)}`,
  };
}

/** The milliseconds that the API takes over each list and count, as a median of five. */
export async function queryTimes(tables: LoadedTables): Promise<Record<string, number>> {
  await tables.topUp();
  const { child, url } = await startService({ ...variables, BELFRY_MYSQL_URL: tables.database.url }, 'api');
  const times: Record<string, number> = {};
  for (const [name, path] of Object.entries(queryPaths())) {
    const samples: number[] = [];
    while (samples.length < 5) {
      const start = performance.now();
      await callApi(url, path);
      samples.push(performance.now() - start);
    }
    times[name] = percentile(samples, 0.5);
  }
  await child.stop();
  return times;
}
