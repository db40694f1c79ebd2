import { describe, expect, it } from 'vitest';
import { rootAccess } from '../../../shared/core/access/access.js';
import { applyCommands } from '../../../shared/core/commands/apply-commands.js';
import { listAudit, purgeCommands } from '../../../shared/core/commands/audit.js';
import { requestFromHttp } from '../../../shared/core/commands/request.js';
import { topicStartsOf } from '../../../shared/core/jobs/event-start.js';
import { findJob } from '../../../shared/core/jobs/read-jobs.js';
import { diffVersions, listVersions } from '../../../shared/core/jobs/versions.js';
import { purgeJobs } from '../../../shared/core/runs/purge-jobs.js';
import { countRows } from '../../../shared/platform/store/search.js';
import { sql } from '../../../shared/platform/store/sql.js';
import { Rig } from '../../support/rig.js';

const at = (cron: string, more: object = {}) => ({ trigger: { cron, timezone: 'UTC', ...more } });
const work = (key: string, more: object = {}) => ({ key, handler: 'work', ...more });

async function versionsOf({ runtime: { store } }: Rig, key: string) {
  return (await listVersions(store, await findJob(store, key), { limit: 100 })).items;
}

describe("a job's versions", () => {
  it('say who saved each, when, and what it changed, even once the audit is gone', async () => {
    const rig = await Rig.open();
    const { store } = rig.runtime;
    const first = rig.in('0s');
    await rig.add('a', { timeout: '10m' });
    await rig.pass('1h');
    await rig.sendAll([{ type: 'cron', job: 'a', actor: 'bo', data: { cron: '@daily', timezone: 'UTC' } }]);
    await rig.send('stop', 'a');
    for (const _twice of [1, 2]) await rig.apply({ jobs: [work('a', at('@daily'))], actor: 'ci' });
    await purgeCommands(store, rig.now + 1);
    expect((await listAudit(store, {}, { limit: 1 })).items).toEqual([]);
    expect(await versionsOf(rig, 'a')).toMatchObject([
      { version: 3, savedBy: 'ci', fields: [{ field: 'timeout', before: '10m', after: '1h' }] },
      { version: 2, savedBy: 'bo', savedAt: rig.in('0s'), definition: at('@daily') },
      { version: 1, savedBy: 'ana', savedAt: first, fields: null, restores: null },
    ]);
    const { fields } = await diffVersions(store, await findJob(store, 'a'), { from: 1 });
    expect(fields).toContainEqual({ field: 'overlap', before: 'allow', after: 'skip' });
  });

  it('stay with a deleted job, and go when it is purged', async () => {
    const rig = await Rig.open();
    await rig.apply({ jobs: [work('a')], channels: [{ name: 'ops', type: 'file' }] });
    await rig.send('delete', 'a');
    expect(await versionsOf(rig, 'a')).toHaveLength(1);
    await purgeJobs(rig.runtime.store, rig.now + 1);
    expect((await rig.try('rollback', 'a', { version: 1 })).error?.code).toBe('not-found');
    expect(await countRows(rig.runtime.store, sql`belfry_job_versions`)).toBe(0);
  });
});

describe('a rollback', () => {
  it('brings a pruned job back as it last was, but stopped, and without the timers that went with it', async () => {
    const rig = await Rig.open();
    for (const cron of ['0 8 * * *', '0 9 * * *']) await rig.apply({ jobs: [work('s.a', at(cron))] });
    const timer = await rig.send('timer', 's.a', { key: 'k', in: '1h' });
    const { jobs } = await rig.apply({ jobs: [work('s.b')], prune: 's.' });
    expect(jobs.at(-1)).toMatchObject({ key: 's.a', change: 'deleted', cancels: { runs: 1 } });
    expect(await rig.send('rollback', 's.a')).toMatchObject({ changed: true, state: 'stopped', nextFireAt: null });
    expect((await rig.send('start', 's.a')).nextFireAt).toContain('T09:00');
    expect((await versionsOf(rig, 's.a'))[0]).toMatchObject({ version: 3, restores: 2 });
    await rig.pass('2h');
    expect((await rig.run(timer.id)).state).toBe('cancelled');
  });

  it('saves an earlier version as a new one, which a service that registers again does not undo', async () => {
    const rig = await Rig.open();
    await rig.add('a', { ...at('0 8 * * *'), params: { id: 9007199254740993n } });
    expect((await rig.try('rollback', 'a')).error?.message).toBe('job: has no earlier version');
    await rig.add('a', at('0 9 * * *'));
    expect(await rig.send('rollback', 'a')).toMatchObject({
      version: 3,
      changed: true,
      params: { id: 9007199254740993n },
      nextFireAt: '2027-03-01T08:00:00.000Z',
    });
    expect(await rig.add('a', at('0 9 * * *'))).toMatchObject({ version: 3, changed: false });
    expect(await rig.send('rollback', 'a', { version: 1 })).toMatchObject({ version: 3, changed: false });
    expect((await rig.try('rollback', 'a', { version: 4 })).error?.message).toContain('at most 3');
    await rig.send('stop', 'a');
    expect(await rig.send('rollback', 'a')).toMatchObject({ state: 'stopped', ...at('0 9 * * *') });
    expect((await versionsOf(rig, 'a')).map(({ restores }) => restores)).toEqual([2, 1, null, null]);
  });

  it('comes over the bus, in one batch with the saves before it, and a repeat does not undo it', async () => {
    const rig = await Rig.open();
    const send = (command: object) => rig.message(rig.runtime.topics.commands, { job: 'a', ...command });
    const on = (topic: string) => send({ type: 'add', data: { handler: 'work', trigger: { event: { topic } } } });
    const back = send({ type: 'rollback' });
    expect((await rig.consume(on('orders'), on('refunds'), back)).map(({ ok }) => ok)).toEqual([true, true, true]);
    await rig.consume(back);
    const job = await findJob(rig.runtime.store, 'a');
    expect([job?.version, topicStartsOf(job).map(({ topic }) => topic)]).toEqual([3, ['orders']]);
  });

  it("is judged by the token's grants, and by the other jobs as they are now", async () => {
    const rig = await Rig.open();
    const rollBackAs = async (grants: object) => {
      const access = { ...rootAccess, id: 't', name: 'team', role: 'operator' as const, prefixes: ['a'], ...grants };
      const request = await requestFromHttp(rig.runtime, { type: 'rollback', job: 'a' }, { access });
      return (await applyCommands(rig.runtime, [request]))[0]?.error?.code;
    };
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a reference to a secret
    await rig.add('a', { params: { token: '${secret:BANK}' } });
    await rig.add('a');
    for (const lacking of [{}, { secrets: ['BANK'], prefixes: ['b'] }, { secrets: ['BANK'], role: 'worker' }])
      expect(await rollBackAs(lacking)).toBe('forbidden');
    expect(await rollBackAs({ secrets: ['BANK'] })).toBeUndefined();

    await rig.add('b', { trigger: { after: { jobs: ['c'] } } });
    await rig.add('b');
    await rig.add('c', { trigger: { after: { jobs: ['b'] } } });
    expect((await rig.try('rollback', 'b')).error?.message).toContain('makes a cycle');
    expect((await rig.job('b')).version).toBe(2);
  });
});

describe('a dry run of apply', () => {
  const file = (hour: number, to: string, daysOff: string[]) => ({
    channels: [{ name: 'ops', type: 'webhook', url: `http://127.0.0.1:1/${to}` }],
    calendars: [{ name: 'office', daysOff }],
    pools: [{ name: 'fleet', members: [{ url: 'http://127.0.0.1:1', weight: hour }] }],
    rotas: [{ name: 'week', people: [{ name: to }], every: '7d', startAt: '2027-01-04T00:00:00Z' }],
    jobs: [work('s.moved', at(`0 ${hour} * * *`)), work('s.renamed', { name: to, trigger: { every: '1h' } })],
  });

  it('shows each field, the times that move and what a prune cancels, and changes nothing', async () => {
    const rig = await Rig.open();
    await rig.apply(file(8, 'ana', []));
    await rig.add('outside', at('0 9 * * *', { calendar: 'office' }));
    await rig.add('s.old', { shards: 2 });
    for (const key of ['1', '2', '3']) await rig.send('timer', 's.old', { key, in: '1d' });
    await rig.send('cancel-timer', 's.old', { key: '3' });
    await rig.send('run', 's.old');
    const changed = (field: string, before: unknown, after: unknown) => [{ fields: [{ field, before, after }] }];
    const days = (hour: string, ...dates: string[]) => dates.map((date) => `2027-${date}T${hour}:00:00.000Z`);
    const request = { ...file(9, 'bo', ['2027-10-01']), prune: 's.', dryRun: true };
    const result = await rig.apply(request);
    expect(result).toMatchObject({
      channels: changed('url', 'http://127.0.0.1:1/ana', 'http://127.0.0.1:1/bo'),
      calendars: changed('daysOff', [], ['2027-10-01']),
      pools: changed('members.0.weight', 8, 9),
      rotas: changed('people.0.name', 'ana', 'bo'),
      jobs: [
        ...changed('trigger.cron', '0 8 * * *', '0 9 * * *'),
        ...changed('name', 'ana', 'bo'),
        { key: 's.old', change: 'deleted', cancels: { runs: 6, timers: 2 } },
      ],
      fireTimes: [
        { job: 's.moved', before: days('08', '03-01', '03-02', '03-03'), after: days('09', '03-01', '03-02', '03-03') },
        { job: 'outside', before: days('09', '10-01', '10-04', '10-05'), after: days('09', '10-04', '10-05', '10-06') },
      ],
    });
    expect(await rig.apply(request)).toEqual(result);
    expect(await versionsOf(rig, 's.moved')).toHaveLength(1);
  });
});
