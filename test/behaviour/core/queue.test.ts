import { describe, expect, it } from 'vitest';
import { purgeHistory } from '../../../services/scheduler/maintenance.js';
import { fireAhead } from '../../../shared/core/runs/fire.js';
import { renewLeases } from '../../../shared/core/runs/leases.js';
import { listRuns } from '../../../shared/core/runs/list-runs.js';
import { purgeRuns } from '../../../shared/core/runs/purge.js';
import { inUnitOfWork } from '../../../shared/core/runs/settle.js';
import { Sql, sql } from '../../../shared/platform/store/sql.js';
import { upTo } from '../../support/notifying.js';
import { failed, failedForGood, Rig, succeeded } from '../../support/rig.js';

const setTimers = (rig: Rig, job: string, count: number, wait = '0s') =>
  rig.sendAll(upTo(count).map((index) => ({ type: 'timer', job, data: { key: `${wait}-${index}`, in: wait } })));

const countOf = async ({ runtime }: Rig, table: string) =>
  (await runtime.store.rows(new Sql(`SELECT COUNT(*) AS n FROM belfry_${table}`)))[0].n;

/** The jobs of the runs that the next claims take, with a millisecond between claims. */
async function jobsClaimed(rig: Rig, claims: number, room: number): Promise<string[]> {
  const jobs: string[] = [];
  for (const _ of upTo(claims)) {
    rig.now++;
    jobs.push(...(await rig.claim(room)).map(({ run }) => run.job));
  }
  return jobs;
}

describe('jobs that share a queue', () => {
  async function withBacklogs(keys: string[], size: number) {
    const rig = await Rig.open();
    await rig.sendAll(keys.map((job) => ({ type: 'add', job, data: { handler: 'work' } })));
    await rig.sendAll(
      keys.flatMap((job) => upTo(size).map((key) => ({ type: 'timer', job, data: { key: `${key}`, in: '0s' } }))),
    );
    return rig;
  }

  it.each([1, 2, 7])('take turns, %i runs at a time', async (room) => {
    const rig = await withBacklogs(['a', 'b', 'c'], 50);
    const jobs = await jobsClaimed(rig, 42 / room, room);
    for (const job of 'abc') expect(jobs.filter((each) => each === job)).toHaveLength(14);
  });

  it('let a slot go before the backlogs of 300 jobs', async () => {
    const rig = await withBacklogs(
      upTo(300).map((index) => `busy-${index}`),
      3,
    );
    await jobsClaimed(rig, 1, 300);
    await rig.add('cron', { trigger: { cron: '* * * * * *' } });
    await rig.pass('1s');
    expect(await jobsClaimed(rig, 1, 1)).toEqual(['cron']);
  });

  it('go by priority before turns, also after it is changed', async () => {
    const rig = await withBacklogs(['a', 'b'], 10);
    await rig.add('b', { priority: 1 });
    expect(await jobsClaimed(rig, 4, 3)).toEqual([...'bbbbbbbbbbaa']);
  });

  it('leave no room to a lower priority while a higher one has runs', async () => {
    const rig = await withBacklogs(['long', 'low'], 20);
    for (const job of ['long', 'short']) await rig.add(job, { priority: 5 });
    await setTimers(rig, 'short', 1);
    expect((await jobsClaimed(rig, 1, 10)).sort()).toEqual([...Array(9).fill('long'), 'short']);
  });

  it('do not keep a backlog waiting for ever behind a stream of new runs', async () => {
    const rig = await withBacklogs(['old'], 5);
    await jobsClaimed(rig, 1, 1);
    await rig.add('new');
    await setTimers(rig, 'new', 5);
    expect((await jobsClaimed(rig, 4, 1)).sort()).toEqual(['new', 'new', 'old', 'old']);
  });
});

it('runs a job that is added again after its purge, though its lane had a timer far ahead', async () => {
  const rig = await Rig.open();
  await rig.add('a');
  await setTimers(rig, 'a', 1, '90d');
  await rig.send('delete', 'a');
  await rig.pass('31d');
  await purgeHistory(rig.runtime);
  expect([await countOf(rig, 'jobs'), await countOf(rig, 'heads')]).toEqual([0, 0]);
  await rig.add('a');
  await rig.send('run', 'a', { key: 'again' });
  expect(await rig.work()).toEqual(['again']);
});

it('keeps a due timer queued through a stop, and a later one scheduled', async () => {
  const rig = await Rig.open();
  await rig.add('a');
  for (const wait of ['1s', '3s']) await setTimers(rig, 'a', 1, wait);
  await rig.pass('2s');
  await rig.send('stop', 'a');
  await rig.pass('2s');
  expect(await rig.states('a')).toEqual(['queued', 'scheduled']);
});

it.each([60, 700])('lists the scheduled runs of many jobs from behind %i that have come due', async (due) => {
  const rig = await Rig.open();
  const jobs = upTo(60).map((index) => `job-${index}`);
  await rig.sendAll(jobs.map((job) => ({ type: 'add', job, data: { handler: 'work' } })));
  await rig.sendAll(jobs.map((job) => ({ type: 'timer', job, data: { key: 'later', in: '1h' } })));
  await setTimers(rig, 'job-0', due);
  const { items } = await listRuns(rig.runtime.store, { state: 'scheduled' }, { limit: 2 });
  expect(items.map(({ job }) => job)).toEqual(['job-59', 'job-58']);
});

it('purges a run that ends twice in the same state', async () => {
  const rig = await Rig.open();
  await rig.add('a');
  const { id } = await rig.send('run', 'a');
  await rig.work(failedForGood);
  await rig.pass('1h');
  await inUnitOfWork(rig.runtime, async (unit) => {
    await unit.jobs.lockForEndings(['a']);
    const [run] = await unit.runs.lockIds([Number(id)]);
    for (const state of ['queued', 'failed'] as const) unit.move(run, state);
  });
  await purgeRuns(rig.runtime.store, rig.now);
  expect(await countOf(rig, 'runs')).toBe(1);
  await purgeRuns(rig.runtime.store, rig.now + 1);
  expect(await countOf(rig, 'runs')).toBe(0);
});

describe('a first attempt, which only its lease tells of,', () => {
  async function claimed(count = 1, definition: object = {}) {
    const rig = await Rig.open();
    await rig.add('a', { retry: { delays: ['0s'] }, ...definition });
    await setTimers(rig, 'a', count, '1s');
    rig.now += 1200;
    const claims = await rig.claim();
    expect(await rig.runtime.store.rows(sql`SELECT DISTINCT state, attempt FROM belfry_runs`)).toEqual([
      { state: 'scheduled', attempt: 0 },
    ]);
    return { rig, claims };
  }

  it('reads as running, alone and in every list', async () => {
    const { rig, claims } = await claimed();
    const running = { state: 'running', attempt: 1, worker: 'rig', startedAt: rig.in('0s') };
    expect(await rig.run(claims[0].run.id)).toMatchObject({ ...running, attempts: [{ outcome: 'running' }] });
    for (const filter of [
      {},
      { state: 'running' },
      { state: 'running', job: undefined },
      { state: 'running', key: '1s-0' },
    ]) {
      expect(await rig.runs('a', filter)).toMatchObject([running]);
    }
    for (const state of ['scheduled', 'queued']) expect(await rig.runs('a', { state })).toEqual([]);
  });

  it("is too late for its timer's cancel, or for a new time", async () => {
    const { rig, claims } = await claimed(2);
    expect(await rig.send('cancel-timer', 'a', { key: '1s-0' })).toMatchObject({ state: 'running', changed: false });
    expect(await rig.send('timer', 'a', { key: '1s-1', in: '1h' })).toMatchObject({ state: 'running', changed: false });
    expect(await rig.finish(claims)).toEqual([true, true]);
    expect(await rig.states('a')).toEqual(['succeeded', 'succeeded']);
  });

  it('is not counted as cancelled when its job is deleted', async () => {
    const { rig } = await claimed(3);
    await setTimers(rig, 'a', 1, '1h');
    expect(await rig.send('delete', 'a')).toMatchObject({ cancelled: 1 });
  });

  it('has no say during the second', async () => {
    const { rig, claims } = await claimed();
    await rig.pass('31s');
    const second = await rig.claim();
    expect(await rig.finish(claims, succeeded('first'))).toEqual([false]);
    expect(await rig.finish(second, succeeded('second'))).toEqual([true]);
    expect(await rig.runs('a')).toMatchObject([{ attempt: 2, output: 'second' }]);
  });

  it('has no say once its run is cancelled', async () => {
    const { rig, claims } = await claimed();
    await rig.send('cancel-run', undefined, { runId: String(claims[0].run.id) });
    expect(await rig.finish(claims)).toEqual([false]);
    expect(await rig.runs('a')).toMatchObject([{ state: 'cancelled', attempt: 1 }]);
  });

  it('ends with its lease, unless it has ended or got its own', async () => {
    const { rig, claims } = await claimed(4, { onUnknown: 'confirm', retry: { delays: ['1h'] } });
    await rig.finish(claims[0]);
    await rig.finish(claims[1], failed);
    await rig.pass('20s');
    await renewLeases(rig.runtime, [{ runId: claims[2].run.id, attempt: 1 }]);
    await rig.pass('11s');
    expect(await rig.states('a')).toEqual(['succeeded', 'retrying', 'running', 'unconfirmed']);
    await rig.pass('1s');
    expect(await countOf(rig, 'leases')).toBe(0);
  });

  it('leaves nothing behind once it is purged', async () => {
    const { rig, claims } = await claimed(3);
    await rig.finish(claims.slice(1));
    await rig.finish(claims[0], failedForGood);
    await rig.pass('1m');
    await purgeRuns(rig.runtime.store, rig.now);
    for (const table of ['runs', 'queue', 'heads', 'leases', 'endings', 'attempts'])
      expect(await countOf(rig, table), table).toBe(0);
  });
});

describe('a slot that is made ahead of time', () => {
  const slot = '2027-03-01T00:00:10.000Z';

  async function madeAhead(definition: object = {}) {
    const rig = await Rig.open();
    await rig.add('a', { trigger: { cron: '10 * * * * *' }, ...definition });
    await fireAhead(rig.runtime);
    expect(await countOf(rig, 'runs')).toBe(1);
    return rig;
  }

  it('is hidden until it is due, and then starts with no scheduler', async () => {
    const rig = await madeAhead();
    expect([await rig.runs('a'), await rig.claim(), (await rig.job('a')).nextFireAt]).toEqual([[], [], slot]);
    rig.now = Date.parse(slot);
    expect(await rig.states('a')).toEqual(['queued']);
    const movedOn = { nextFireAt: '2027-03-01T00:01:10.000Z', lastFiredAt: slot };
    expect(await rig.job('a')).toMatchObject(movedOn);
    expect(await rig.work()).toEqual([slot]);
    expect(await rig.job('a')).toMatchObject(movedOn);
  });

  it.each([
    ['stop', {}],
    ['delete', {}],
    ['cron', { cron: '0 0 1 1 *' }],
    ['postpone', { by: '1h' }],
  ])('does not run after %s', async (command, data) => {
    const rig = await madeAhead();
    await rig.send(command, 'a', data);
    await rig.pass('20s');
    expect(await rig.work()).toEqual([]);
  });

  it('keeps its key through a stop and a start', async () => {
    const rig = await madeAhead();
    for (const command of ['stop', 'start']) await rig.send(command, 'a');
    await rig.pass('10s');
    expect(await rig.work()).toEqual([slot]);
  });

  it('does not run on a day that its calendar has since taken off', async () => {
    const rig = await Rig.open();
    await rig.apply({ calendars: [{ name: 'office', daysOff: [] }] });
    await rig.add('a', { trigger: { cron: '10 * * * * *', timezone: 'UTC', calendar: 'office' } });
    await fireAhead(rig.runtime);
    expect(await countOf(rig, 'runs')).toBe(1);
    await rig.apply({ calendars: [{ name: 'office', daysOff: ['2027-03-01'] }] });
    await rig.pass('20s');
    expect(await rig.work()).toEqual([]);
  });

  it('gives its turn to a run that comes first', async () => {
    const rig = await madeAhead();
    await rig.send('run', 'a', { key: 'rival' });
    expect(await rig.claim()).toMatchObject([{ run: { runKey: 'rival' } }]);
    await rig.pass('10s');
    expect(await rig.runs('a')).toMatchObject([
      { key: 'rival' },
      { key: slot, state: 'skipped', reasonCode: 'overlap' },
    ]);
  });

  it('holds its job once it has started', async () => {
    const rig = await madeAhead();
    rig.now = Date.parse(slot);
    const claims = await rig.claim();
    await rig.send('run', 'a', { key: 'next' });
    expect(await rig.claim()).toEqual([]);
    await rig.finish(claims);
    expect(await rig.work()).toEqual(['next']);
  });

  it('is a missed slot if nothing was there to start or fire it', async () => {
    const rig = await madeAhead({ misfire: 'skip', misfireAfter: '15s' });
    rig.now += 30_000;
    expect(await rig.claim()).toEqual([]);
    await rig.fire();
    expect(await rig.runs('a')).toMatchObject([{ key: slot, state: 'skipped', reasonCode: 'misfire' }]);
  });
});
