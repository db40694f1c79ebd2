import { describe, expect, it } from 'vitest';
import { deleteCalendar } from '../../../shared/core/commands/calendar-changes.js';
import { inUnitOfWork } from '../../../shared/core/runs/settle.js';
import { noteHealthEvents } from '../../../shared/features/alerts/health-events.js';
import { listIncidents } from '../../../shared/features/alerts/read-incidents.js';
import { respond } from '../../../shared/features/alerts/respond.js';
import { watchAttempts } from '../../../shared/features/alerts/watch-attempts.js';
import { checkExpectations } from '../../../shared/features/expectations/check.js';
import { explain } from '../../../shared/features/why/explain.js';
import { sql } from '../../../shared/platform/store/sql.js';
import { upTo } from '../../support/notifying.js';
import { failed, failedForGood } from '../../support/rig.js';
import { watched } from '../../support/watched.js';

const overdue = 'a is overdue';
const recovered = 'a has recovered: it is no longer overdue';
const atEight = { cron: '0 8 * * *', timezone: 'Asia/Shanghai' };

/** It begins at 07:00 in Shanghai, on Monday 2027-03-01 unless told otherwise. */
async function expecting(definition: object, day = '2027-03-01') {
  const all = await watched(definition, { now: `${day}T07:00:00+08:00` });
  /** Goes on to a time in Shanghai, and then long enough for any message. */
  const until = async (time: string) => {
    await all.pass(`${Date.parse(`2027-${time}:00+08:00`) - all.rig.now}ms`);
    await all.pass('6s');
  };
  return { ...all, until };
}

describe('doneWithin', () => {
  const report = { trigger: atEight, expect: { doneWithin: '30m' } };

  it('is quiet while each slot succeeds in time, and on days off', async () => {
    const { rig, until, titles } = await expecting(
      { ...report, trigger: { ...atEight, calendar: 'cn-workdays' } },
      '2027-03-05',
    );
    await until('03-05T08:00');
    await rig.work();
    for (const time of ['03-05T08:31', '03-06T08:31', '03-07T08:31', '03-08T08:29']) await until(time);
    expect(await titles()).toEqual([]);
    await until('03-08T08:30');
    expect(await titles()).toEqual([overdue]);
  });

  it('tells of a stopped job, in its zone, and who stopped it', async () => {
    const { rig, until, titles, lastText } = await expecting(report);
    await rig.send('stop', 'a', { reason: 'migration' });
    await until('03-01T08:30');
    expect(await lastText()).toMatch(
      /The slot 2027-03-01 08:00:00 had not succeeded 30m after its time.*stopped by ana at 2027-03-01 07:00:00: migration.*\nSince: 2027-03-01 08:30:00 Asia\/Shanghai/,
    );
    await rig.send('start', 'a');
    await until('03-01T08:40');
    expect(await titles()).toEqual([overdue]);
    await rig.send('run', 'a');
    await rig.work();
    await until('03-01T08:41');
    expect(await titles()).toEqual([overdue, recovered]);
  });

  it('tells of a run that is still retrying, and recovers when it succeeds', async () => {
    const { rig, until, titles, lastText, incidents } = await expecting({ ...report, retry: { delays: ['40m'] } });
    await until('03-01T08:00');
    await rig.work(failed);
    await until('03-01T08:30');
    expect(await lastText()).toContain('failed in attempt 1 (boom), and is tried again at 2027-03-01 08:40:06');
    expect(await incidents()).toMatchObject([{ kind: 'overdue', state: 'open', runId: (await rig.runs('a'))[0].id }]);
    expect((await explain(rig.runtime, {}, 'a', {})).sentences.join(' ')).toContain('the job is overdue');
    await until('03-01T08:41');
    await rig.work();
    await until('03-01T08:42');
    expect([await titles(), await incidents()]).toMatchObject([[overdue, recovered], [{ state: 'resolved' }]]);
  });

  it('names a job that was created stopped, and the run behind which a slot was skipped', async () => {
    const { rig, until, lastText } = await expecting({ ...report, stopped: true });
    await until('03-01T08:30');
    expect(await lastText()).toContain('after its time. The job was created stopped by ana');
    await rig.add('b', { ...report, owner: { channel: 'lead' }, retry: { delays: ['2d'] } });
    await rig.send('run', 'b');
    await rig.work(failed);
    for (const time of ['03-02T08:00', '03-02T08:30']) await until(time);
    expect(await lastText('lead')).toMatch(/was skipped.*failed in attempt 1 \(boom\)/);
  });

  it('is acknowledged together with the failure that caused it', async () => {
    const { rig, until, incidents } = await expecting(report);
    await until('03-01T08:00');
    await rig.work(failedForGood);
    await until('03-01T08:30');
    await respond(rig.runtime.store, {}, 'acknowledge', [Number((await incidents())[1].id)], 'bo');
    expect(await incidents()).toMatchObject(['overdue', 'failed'].map((kind) => ({ kind, state: 'acknowledged' })));
  });

  it('tells that no worker has the handler', async () => {
    const { until, lastText } = await expecting(report);
    await until('03-01T08:00');
    await until('03-01T08:30');
    expect(await lastText()).toContain('No live worker has the handler "work"');
  });

  it('judges each slot, though a later one has succeeded', async () => {
    const hourly = { trigger: { cron: '0 * * * *' }, overlap: 'allow', expect: { doneWithin: '90m' } };
    const { rig, until, titles, lastText } = await expecting({ ...hourly, retry: { delays: ['1d'] } });
    for (const [time, outcome] of [['07:01'], ['08:00', failed], ['09:00']] as const) {
      await until(`03-01T${time}`);
      await rig.work(outcome);
    }
    expect(await titles()).toEqual([]);
    await until('03-01T09:30');
    expect(await lastText()).toContain('The slot 2027-03-01 00:00:00 had not succeeded 90m');
  });

  it('is one incident for an outage, though its later slots reach their deadlines after the recovery', async () => {
    const { rig, until, titles } = await expecting({
      trigger: { cron: '* * * * *' },
      expect: { doneWithin: '5m' },
      stopped: true,
    });
    await until('03-01T07:06');
    await rig.send('start', 'a');
    for (const minute of upTo(6)) {
      await until(`03-01T07:${String(minute + 7).padStart(2, '0')}`);
      await rig.work();
    }
    expect(await titles()).toEqual([overdue, recovered]);
  });

  it('is neither dropped nor met by an edit', async () => {
    const { rig, until, titles } = await expecting(report);
    const edit = (more: object) => rig.add('a', { ...report, owner: { channel: 'ops' }, ...more });
    await until('03-01T08:10');
    await edit({ trigger: { ...atEight, jitter: '1s' } });
    await until('03-01T08:30');
    await edit({ expect: { doneWithin: '20m' } });
    await until('03-01T08:40');
    expect(await titles()).toEqual([overdue]);
  });

  it('waits for every shard', async () => {
    const { rig, until, titles } = await expecting({ ...report, shards: 3, timeout: '2h' });
    await until('03-01T08:00');
    await rig.finish(await rig.claim(1));
    await until('03-01T08:30');
    await rig.finish(await rig.claim(1));
    await until('03-01T08:31');
    expect(await titles()).toEqual([overdue]);
    await rig.work();
    await until('03-01T08:32');
    expect(await titles()).toEqual([overdue, recovered]);
  });

  it('follows a change of the calendar, and ends when it is removed', async () => {
    const { rig, until, titles } = await expecting({});
    await rig.apply({ calendars: [{ name: 'own', daysOff: ['2027-03-01'] }] });
    const definition = { trigger: { ...atEight, calendar: 'own' }, owner: { channel: 'ops' } };
    await rig.add('a', { ...definition, expect: report.expect });
    await until('03-01T07:30');
    await rig.apply({ calendars: [{ name: 'own' }] });
    await until('03-01T08:30');
    await rig.add('a', definition);
    await until('03-01T08:31');
    expect(await titles()).toEqual([overdue, recovered]);
    expect(await rig.runtime.store.rows(sql`SELECT job FROM belfry_expectations`)).toEqual([]);
  });

  it('opens a new incident at the next miss, once a person has resolved the last', async () => {
    const { rig, until, titles, incidents } = await expecting({ ...report, stopped: true });
    await until('03-01T08:30');
    await respond(rig.runtime.store, {}, 'resolve', [Number((await incidents())[0].id)], 'bo');
    await until('03-02T08:29');
    expect(await titles()).toEqual([overdue]);
    await until('03-02T08:30');
    expect(await incidents()).toMatchObject([{ state: 'open' }, { state: 'resolved', resolvedBy: 'bo' }]);
  });

  it('is refused where slots have no time that is known ahead', async () => {
    const { rig } = await expecting({});
    for (const trigger of [undefined, { fixedDelay: '1m' }, { after: { jobs: ['a'] } }])
      await expect(rig.add('b', { trigger, expect: report.expect })).rejects.toThrow('expect.doneWithin: needs a cron');
  });
});

describe('doneBy', () => {
  const doneBy = { cron: '10 8 * * *' };

  it("is not met on Tuesday by Monday's late success", async () => {
    const { rig, until, titles, lastText } = await expecting({ trigger: atEight, expect: { doneBy } });
    await until('03-01T08:00');
    await until('03-01T08:10');
    await rig.work();
    await until('03-01T09:00');
    expect(await titles()).toEqual([overdue, recovered]);
    await until('03-02T08:00');
    await until('03-02T08:10');
    expect(await titles()).toEqual([overdue, recovered, overdue]);
    expect(await lastText()).toContain(
      'By 2027-03-02 08:10:00, no run had succeeded that was planned for 2027-03-02 08:00:00 or later.',
    );
  });

  it("does not recover on Tuesday by Monday's run", async () => {
    const { rig, until, titles } = await expecting({ trigger: atEight, expect: { doneBy }, overlap: 'queue' });
    for (const time of ['03-01T08:00', '03-02T08:00', '03-02T08:10']) await until(time);
    await rig.finish(await rig.claim(1));
    await until('03-02T08:20');
    expect(await titles()).not.toContain(recovered);
    await rig.work();
    await until('03-02T08:21');
    expect((await titles()).at(-1)).toBe(recovered);
  });

  it("is not met on Tuesday by Monday's repair by hand", async () => {
    const { rig, until, titles } = await expecting({ trigger: atEight, expect: { doneBy }, stopped: true });
    await until('03-01T08:10');
    await rig.send('start', 'a');
    await rig.send('run', 'a');
    await rig.work();
    await rig.send('stop', 'a');
    for (const time of ['03-01T09:00', '03-02T08:10']) await until(time);
    expect(await titles()).toEqual([overdue, recovered, overdue]);
  });

  it("is told again on Tuesday, though Monday's incident was acknowledged", async () => {
    const { rig, until, titles, incidents } = await expecting({ trigger: atEight, expect: { doneBy }, stopped: true });
    await until('03-01T08:10');
    await respond(rig.runtime.store, {}, 'acknowledge', [Number((await incidents())[0].id)], 'bo');
    for (const time of ['03-02T08:00', '03-02T08:10']) await until(time);
    expect([await titles(), await incidents()]).toMatchObject([
      [overdue, overdue],
      [{ state: 'open' }, { state: 'resolved' }],
    ]);
  });

  it("expects nothing before the first slot or after the last, nor of a child on its parent's day off", async () => {
    const { rig, until, titles } = await expecting({}, '2027-03-05');
    const watchedJob = { expect: { doneBy }, owner: { channel: 'ops' } };
    await rig.add('a', { ...watchedJob, trigger: { ...atEight, endAt: '2027-03-05T23:59+08:00' } });
    await rig.add('new', {
      ...watchedJob,
      trigger: { ...atEight, cron: '0 22 * * *', startAt: '2027-03-06T00:00+08:00' },
    });
    await rig.add('load', { trigger: { ...atEight, calendar: 'cn-workdays' } });
    await rig.add('child', {
      ...watchedJob,
      trigger: { after: { jobs: ['load'] } },
      expect: { doneBy, successEvery: '25h' },
    });
    await until('03-05T08:00');
    await rig.work();
    for (const time of ['03-05T08:10', '03-06T08:10', '03-06T12:00']) await until(time);
    expect(await titles()).toEqual([]);
  });

  it('of a child counts in the zone of its parent, and names the parent that has not ended', async () => {
    const { rig, until, titles, lastText } = await expecting({});
    await rig.add('load', { trigger: atEight });
    await rig.add('a', { trigger: { after: { jobs: ['load'] } }, expect: { doneBy }, owner: { channel: 'ops' } });
    await until('03-01T08:00');
    await rig.work(failed);
    await until('03-01T08:10');
    expect(await lastText()).toMatch(
      /or later. It is waiting for its parent load, which has not ended.*has waited for a worker/,
    );
    await rig.work();
    await until('03-01T08:11');
    expect(await titles()).toEqual([overdue, recovered]);
  });

  it("keeps to the trigger's calendar", async () => {
    const { rig, until, titles } = await expecting(
      { trigger: { ...atEight, calendar: 'cn-workdays' }, expect: { doneBy } },
      '2027-03-06',
    );
    for (const time of ['03-06T08:10', '03-07T08:10', '03-08T08:00']) await until(time);
    await rig.work();
    await until('03-08T08:10');
    expect(await titles()).toEqual([]);
  });

  it('counts a success from before it was set, and spares a job that was created after its slot', async () => {
    const { rig, until, titles } = await expecting({ trigger: atEight });
    await until('03-01T08:00');
    await rig.work();
    await until('03-01T08:05');
    for (const job of ['a', 'new'])
      await rig.add(job, { trigger: atEight, expect: { doneBy }, owner: { channel: 'ops' } });
    await until('03-01T08:10');
    expect(await titles()).toEqual([]);
    await until('03-02T08:10');
    expect((await titles()).sort()).toEqual([overdue, 'new is overdue']);
  });

  it('is checked when it is saved, and holds on to its calendar', async () => {
    const { rig } = await expecting({});
    const add = (more: object) => rig.add('b', { expect: { doneBy: { ...doneBy, ...more } } });
    await expect(add({ cron: '10 25 * * *' })).rejects.toThrow('expect.doneBy.cron');
    await expect(add({ timezone: 'CST' })).rejects.toThrow('expect.doneBy.timezone');
    await expect(add({ calendar: 'own' })).rejects.toThrow('expect.doneBy.calendar: there is no calendar');
    await rig.apply({ calendars: [{ name: 'own' }] });
    expect((await add({ calendar: 'own' })).warnings).toContain(
      'Its doneBy names no timezone, so its deadlines are in UTC.',
    );
    await expect(inUnitOfWork(rig.runtime, (unit) => deleteCalendar(unit, 'own'))).rejects.toThrow(
      'use this calendar first: b',
    );
  });
});

describe('successEvery', () => {
  it('counts from the last success, whatever fails in between', async () => {
    const { rig, until, titles } = await expecting({ expect: { successEvery: '1h' } });
    for (const [time, outcome] of [['07:50'], ['08:40', failedForGood]] as const) {
      await until(`03-01T${time}`);
      await rig.send('run', 'a');
      await rig.work(outcome);
    }
    await until('03-01T08:49');
    expect(await titles()).toEqual(['a failed']);
    await until('03-01T08:51');
    expect(await titles()).toEqual(['a failed', overdue]);
  });

  it('does not count days off', async () => {
    const definition = { trigger: { ...atEight, calendar: 'cn-workdays' }, expect: { successEvery: '25h' } };
    const { rig, until, titles } = await expecting(definition, '2027-03-05');
    await until('03-05T08:00');
    await rig.work();
    for (const time of ['03-06T12:00', '03-08T08:59']) await until(time);
    expect(await titles()).toEqual([]);
    await until('03-08T09:01');
    expect(await titles()).toEqual([overdue]);
  });
});

describe('maxDuration', () => {
  it('tells once of an attempt that runs on, and does not stop it', async () => {
    const { rig, pass, titles, lastText } = await watched({ expect: { maxDuration: '10s' } });
    await rig.send('run', 'a');
    const claims = await rig.claim();
    for (const _ of upTo(5)) {
      await watchAttempts(rig.runtime);
      await pass('5s');
    }
    expect(await lastText()).toContain('has been running for 15s, and its maxDuration is 10s');
    expect(await rig.finish(claims)).toEqual([true]);
    await pass('6s');
    expect(await titles()).toEqual(['a is taking too long', 'a has recovered']);
  });

  it('does not go on saying that a cancelled run is running', async () => {
    const { rig, pass, titles } = await watched({ expect: { maxDuration: '10s' } });
    const { id } = await rig.send('run', 'a');
    await rig.claim();
    await pass('11s');
    await watchAttempts(rig.runtime);
    await rig.send('cancel-run', undefined, { runId: id });
    await pass('6s');
    expect(await titles()).toEqual(['a is taking too long']);
    expect((await listIncidents(rig.runtime.store, {}, { limit: 10 })).items).toMatchObject([
      { state: 'open', cause: `Run ${id} was cancelled. The next success ends this incident.` },
    ]);
  });

  it('takes no note of a run that has succeeded since it was seen', async () => {
    const { rig, pass, titles } = await watched({ expect: { maxDuration: '10s' } });
    await rig.send('run', 'a');
    const [claim] = await rig.claim();
    await pass('11s');
    await rig.finish(claim);
    await noteHealthEvents(rig.runtime, [{ job: 'a', kind: 'slow', cause: 'It goes on.', run: claim.run }]);
    for (const _ of upTo(2)) await pass('6s');
    expect(await titles()).toEqual(['a is taking too long', 'a has recovered']);
  });

  it('also of one that ended between two looks', async () => {
    const { rig, pass, titles } = await watched({ expect: { maxDuration: '10s' } });
    for (const took of ['10s', '11s']) {
      expect(await titles()).toEqual([]);
      await rig.send('run', 'a');
      const claims = await rig.claim();
      await pass(took);
      await rig.finish(claims);
      await pass('3s');
    }
    expect(await titles()).toEqual(['a is taking too long', 'a has recovered']);
  });
});

it('reads only the jobs whose deadline has come, and tells of many in one summary', async () => {
  const { rig, until, titles } = await expecting({});
  const job = { handler: 'work', trigger: atEight, stopped: true, owner: { channel: 'ops' } };
  await rig.apply({
    jobs: upTo(200).map((index) => ({ ...job, key: `j${index}`, expect: { doneWithin: index < 5 ? '1m' : '2h' } })),
  });
  await until('03-01T07:01');
  const { store } = rig.runtime;
  const rows = store.rows.bind(store);
  const read: unknown[] = [];
  store.rows = (async (statement) => {
    const found = await rows(statement);
    read.push(...found);
    return found;
  }) as typeof rows;
  await checkExpectations(rig.runtime);
  expect(read).toEqual([]);
  await until('03-01T08:01');
  expect(await titles()).toEqual(['5 jobs are in trouble']);
  expect(JSON.stringify(read)).toContain('"j4"');
  expect(JSON.stringify(read)).not.toContain('"j5"');
});

it("tells an owner why a job is late, also in the middle of another owner's storm", async () => {
  const { rig, until, lastText } = await expecting({});
  const job = { handler: 'work', trigger: atEight, expect: { doneWithin: '1m' } };
  const storm = upTo(60).map((index) => ({ ...job, key: `j${index}`, owner: { channel: 'ops' } }));
  await rig.apply({ jobs: [...storm, { ...job, key: 'z', handler: 'rare', owner: { channel: 'lead' } }] });
  for (const time of ['07:01', '08:00', '08:01']) await until(`03-01T${time}`);
  expect(await lastText('lead')).toMatch(/had not succeeded 1m after its time.*"rare"/);
});
