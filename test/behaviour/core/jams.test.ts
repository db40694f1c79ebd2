import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { purgeHistory } from '../../../services/scheduler/maintenance.js';
import { findJob } from '../../../shared/core/jobs/read-jobs.js';
import { openGate } from '../../../shared/core/runs/gate.js';
import { sql } from '../../../shared/platform/store/sql.js';
import { Table } from '../../../shared/platform/store/table.js';
import { upTo } from '../../support/notifying.js';
import { Rig, succeeded } from '../../support/rig.js';

describe('a job with more waiting runs than one batch', () => {
  const many = 2100;

  async function crowded(definition: object = {}, due = '1h') {
    const rig = await Rig.open({ BELFRY_RETENTION: '1d' });
    await rig.add('a', definition);
    for (const part of upTo(3))
      await rig.sendAll(
        upTo(many / 3).map((n) => ({ type: 'timer', job: 'a', data: { key: `${part}-${n}`, in: due } })),
      );
    await rig.fire();
    const count = async (where = sql`1 = 1`) =>
      (await rig.runtime.store.rows(sql`SELECT COUNT(*) AS n FROM belfry_runs WHERE ${where}`))[0].n;
    return { rig, count };
  }

  it('is deleted at once, its runs are cancelled afterwards, and its row goes with its history', async () => {
    const { rig, count } = await crowded();
    expect(await rig.send('delete', 'a')).toMatchObject({ cancelled: many });
    expect(await count(sql`state = 'cancelled'`)).toBe(1000);
    await rig.sweep();
    expect(
      await count(sql`state = 'cancelled' AND reason_code = 'deleted' AND reason_params LIKE '%deleted by ana%'`),
    ).toBe(many);
    await rig.add('kept');
    await rig.pass('23h');
    await purgeHistory(rig.runtime);
    expect(await findJob(rig.runtime.store, 'a')).toBeDefined();
    await rig.pass('2h');
    await purgeHistory(rig.runtime);
    expect(await findJob(rig.runtime.store, 'a'), 'while it has runs').toBeDefined();
    while (await purgeHistory(rig.runtime));
    expect(await rig.runtime.store.rows(sql`SELECT job FROM belfry_jobs`)).toEqual([{ job: 'kept' }]);
  });

  it.each([
    ['timers', {}, '1h'],
    ['queued runs', {}, '0s'],
    ['runs that wait their turn', { overlap: 'queue' }, '0s'],
  ])('starts none of its old %s when it is added again before that is done', async (_what, definition, due) => {
    const { rig, count } = await crowded(definition, due);
    await rig.send('delete', 'a');
    await rig.add('a', definition);
    expect(await rig.send('timer', 'a', { key: '2-699', in: '2h' })).toMatchObject({ changed: false });
    for (const key of ['new', 'newer']) await rig.send('timer', 'a', { key, in: '1h' });
    const ran: string[] = [];
    for (const _ of upTo(2)) {
      await rig.pass('1h');
      ran.push(
        ...(await rig.claim(many).then((claims) => rig.finish(claims).then(() => claims.map(({ run }) => run.runKey)))),
      );
    }
    await rig.sweep();
    expect([ran, await count(sql`state = 'cancelled'`)]).toEqual([['new', 'newer'], many]);
  });

  it('is stopped, started and moved to another queue a batch at a time, and loses none', async () => {
    const { rig, count } = await crowded({}, '0s');
    const inLane = (lane: string) =>
      rig
        .sweep()
        .then(() => rig.fire())
        .then(() => count(sql`lane = ${lane}`));
    await rig.send('stop', 'a');
    expect([await count(sql`lane = 'a'`), await rig.claim()]).toEqual([many, []]);
    expect(await inLane('@stopped:a')).toBe(many);
    await rig.send('start', 'a');
    expect(await count(sql`lane = '@stopped:a'`)).toBe(many - 1000);
    expect(await inLane('a')).toBe(many);
    await rig.add('a', { queue: 'other' });
    await inLane('a');
    expect([await rig.claim(), (await rig.claim(many, ['other/work'])).length]).toEqual([[], many]);
  });
});

describe('one row that cannot be written fails alone', () => {
  /** From now on the database refuses to give the row with this key this value. */
  function poison(key: string | number, field: string, isRefused: (value: unknown) => boolean) {
    const { update } = Table.prototype;
    const spy = vi.spyOn(Table.prototype, 'update').mockImplementation(function (database, changes) {
      const isBad = (change) =>
        String(change[this.shape.primaryKey]) === String(key) && field in change && isRefused(change[field]);
      return changes.some(isBad)
        ? database.write(sql`SELECT abs(-9223372036854775807 - 1)`)
        : update.call(this, database, changes);
    });
    onTestFinished(() => spy.mockRestore());
  }

  const event = { topic: 't', key: 'data.id', delay: '1s', cancelOn: { topic: 'c', key: 'data.id' } };
  it.each([
    ['coming due', 'queued', undefined],
    ['passing its cancelOn', 'queued', { event }],
    ['being claimed', 'running', undefined],
    ['losing its lease', 'retrying', undefined],
    ['succeeding', 'succeeded', undefined],
  ])('in a batch of runs %s', async (_what, state, trigger) => {
    const rig = await Rig.open();
    // Timers that are set while their job is stopped pass a scheduler when they come due.
    await rig.add('a', { trigger, stopped: state === 'queued' && !trigger });
    for (const id of upTo(9)) await (trigger ? rig.emit('t', { id }) : rig.send('timer', 'a', { key: id, in: '1s' }));
    await rig.send('start', 'a');
    poison((await rig.runs('a'))[4].id, 'state', (value) => value === state);
    const repeat = async (step: () => Promise<unknown>) => {
      for (const _ of upTo(5)) await step();
    };
    await rig.pass('1s');
    await repeat(() => openGate(rig.runtime, 'a', rig.now));
    await repeat(() => rig.claim());
    for (const wait of ['1m', '1m']) await rig.pass(wait);
    await repeat(async () => rig.finish(await rig.claim(), succeeded()));
    expect(await rig.states('a')).toEqual(upTo(9).map((index) => (index === 4 ? 'failed' : 'succeeded')));
    expect((await rig.runs('a'))[4].error).toContain('Belfry could not process this run');
    expect(await rig.runtime.store.rows(sql`SELECT kind FROM belfry_incidents`)).toEqual([{ kind: 'failed' }]);
  });

  it('even if it cannot be failed in the usual way', async () => {
    const rig = await Rig.open();
    await rig.add('a', { stopped: true });
    for (const key of ['bad', 'good']) await rig.send('timer', 'a', { key, in: '1s' });
    await rig.send('start', 'a');
    poison((await rig.runs('a'))[0].id, 'state', () => true);
    await rig.pass('1s');
    expect(await rig.states('a')).toEqual(['failed', 'queued']);
  });

  it('as a child, whose parent fails and goes on to its next slot', async () => {
    const rig = await Rig.open();
    await rig.add('a', { trigger: { fixedDelay: '1m' } });
    await rig.add('child', { trigger: { after: { jobs: ['a'] } } });
    await rig.fire();
    const { insert } = Table.prototype;
    const spy = vi.spyOn(Table.prototype, 'insert').mockImplementation(function (database, rows) {
      return rows.some(({ source }) => source === 'after')
        ? Promise.reject(new Error('refused'))
        : insert.call(this, database, rows);
    });
    onTestFinished(() => spy.mockRestore());
    await rig.work();
    await rig.pass('1m');
    expect(await rig.states('a')).toEqual(['failed', 'queued']);
  });

  it('in a batch of jobs that fire', async () => {
    const rig = await Rig.open();
    const jobs = ['a', 'b', 'c', 'd'];
    for (const job of jobs) await rig.add(job, { trigger: { every: '1h' } });
    poison('b', 'lastFiredAt', () => true);
    await rig.fire();
    expect(await Promise.all(jobs.map((job) => rig.states(job)))).toEqual([['queued'], [], ['queued'], ['queued']]);
    expect((await rig.job('b')).warnings[0]).toMatch(/suspended.*its slot cannot be fired/);
  });
});
