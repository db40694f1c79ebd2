import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { ClusterSession } from './belfry/cluster.js';
import { cluster } from './belfry/cluster.js';
import { timerJob } from './belfry/session.js';
import type { Contender } from './contender.js';
import type { Sizes } from './sizes.js';
import { sleepUntil, until } from './waiting.js';
import { percentile } from './workloads.js';

const perSecond = 50;

/** The cluster, with limits on its timers that a burst never reaches. */
export function limitedCluster(): Contender<ClusterSession> {
  const open = async (): Promise<ClusterSession> => {
    const session = await cluster().open();
    await session.addJobs([timerJob], { concurrency: 100_000, rate: '1000000/s' });
    return session;
  };
  return { name: 'cluster, with limits', open };
}

function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** Of the runs that meet the condition. One that has not started counts as late without end. */
async function lagsOf({ database }: ClusterSession, condition: string): Promise<number[]> {
  const rows = await database.rows(`SELECT started_at - scheduled_for FROM belfry_runs WHERE ${condition}`);
  if (rows.length === 0) throw new Error(`There is no run with ${condition}`);
  return rows.map(([lag]) => (lag === null ? Number.POSITIVE_INFINITY : Number(lag)));
}

/** The p99 lag of a cron for every second, while a backlog that is spread over this many jobs is worked off. */
export async function cronBesideBacklog(jobs: number, sizes: Sizes): Promise<number> {
  const session = await cluster().open();
  await session.addJobs(upTo(jobs).map((index) => `bench.busy${index}`));
  const start = Math.ceil((Date.now() + sizes.backlog / 3) / 1000) * 1000 + 2000;
  const at = new Date(start);
  await session.makeRuns(
    upTo(sizes.backlog).map((key) => ({ type: 'timer', job: `bench.busy${key % jobs}`, data: { key, at } })),
  );
  await session.addCrons(['bench.cron'], '* * * * * *');
  await sleepUntil(start);
  const waiting = `SELECT COUNT(*) FROM belfry_heads WHERE job <> 'bench.cron'`;
  await until(
    'the backlog',
    async () => session.ledger.count() >= sizes.backlog && !(await session.database.number(waiting)),
  );
  const end = Date.now();
  await sleepUntil(end + 2000);
  const lags = await lagsOf(session, `job = 'bench.cron' AND scheduled_for BETWEEN ${start} AND ${end + 1000}`);
  await session.close();
  return percentile(lags, 0.99);
}

/** The worst lag of twenty shops with a run each, while one shop with a concurrency of 2 has a backlog. */
export async function shopBesideBacklog(sizes: Sizes): Promise<number> {
  const session = await cluster().open();
  const job = 'bench.shops';
  await session.addJobs([job], { concurrency: { limit: 2, by: 'input.shop' } });
  const timer = (key: string, shop: string, at: number): Parameters<ClusterSession['send']>[0][number] => ({
    type: 'timer',
    job,
    data: { key, at: new Date(at), input: { shop } },
  });
  await session.makeRuns(upTo(sizes.backlog).map((index) => timer(`big-${index}`, 'big', Date.now())));
  const start = Date.now();
  for (const index of upTo(20)) {
    await sleepUntil(start + 100 * index);
    await session.send([timer(`small-${index}`, `small-${index}`, Date.now())]);
  }
  await sleepUntil(Date.now() + 2000);
  const lags = await lagsOf(session, `run_key LIKE 'small-%'`);
  await session.close();
  return Math.max(...lags);
}

/** Three runners call one target under a rate. The figures are the target's own. */
export async function underRate({ rated }: Sizes): Promise<Record<string, number>> {
  const arrivals: number[] = [];
  const target = createServer((_request, response) => {
    arrivals.push(performance.now());
    response.end();
  }).listen(0, '127.0.0.1');
  await once(target, 'listening');
  const session = await cluster(['scheduler', 'runner', 'runner', 'runner']).open();
  const url = `http://127.0.0.1:${(target.address() as AddressInfo).port}/`;
  await session.addJobs(['bench.rated'], { handler: 'http', params: { url }, rate: `${perSecond}/s` });
  await session.makeRuns(upTo(rated).map((key) => ({ type: 'timer', job: 'bench.rated', data: { key, in: '0s' } })));
  await until('the calls', () => arrivals.length >= rated);
  await session.close();
  target.close();
  const inSecondFrom = (from: number): number => arrivals.filter((at) => at >= from && at < from + 1000).length;
  return {
    'most in any second': Math.max(...arrivals.map(inSecondFrom)),
    seconds: (Number(arrivals.at(-1)) - Number(arrivals[0])) / 1000,
  };
}
