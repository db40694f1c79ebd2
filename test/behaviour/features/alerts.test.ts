import { describe, expect, it } from 'vitest';
import { diagnose } from '../../../services/api/diagnosis.js';
import { rootAccess } from '../../../shared/core/access/access.js';
import type { Outcome } from '../../../shared/core/runs/finish.js';
import { watchQueues } from '../../../shared/features/alerts/watch-queues.js';
import { busy } from '../../support/dingtalk.js';
import { notifying, times, upTo } from '../../support/notifying.js';
import { failed, failedForGood, type Rig, succeeded, unknown } from '../../support/rig.js';
import { watched } from '../../support/watched.js';

describe('an incident', () => {
  it('of a hundred failures is one alert, spaced reminders and one notice of recovery', async () => {
    const { run, pass, titles, lastText } = await watched();
    for (const _ of upTo(100)) await run(failedForGood, '5m');
    expect(await titles()).toEqual(['a failed', 'Still: a failed', 'Still: a failed']);
    await run(succeeded(), '1m');
    await run(succeeded(), '2d');
    await pass('2d');
    expect((await titles()).slice(3)).toEqual(['a has recovered']);
    expect(await lastText()).toMatch(/Last cause: boom\nSince: 2027-03-01 00:00:00 UTC, 100 times\nLasted: 8h20m/);
  });

  it('does not begin with a failure that a retry mends, and one failure draws no reminder', async () => {
    const { rig, run, pass, titles } = await watched();
    await run(failed, '10s');
    await rig.work();
    await pass('1m');
    expect(await titles()).toEqual([]);
    await run(failedForGood);
    await pass('7d');
    expect(await titles()).toEqual(['a failed']);
  });

  it('of a job that fails every other run does not flap', async () => {
    const { run, pass, titles } = await watched();
    for (const index of upTo(40)) await run(index % 2 ? succeeded() : failedForGood, '1m');
    await pass('10m');
    expect(await titles()).toEqual(['a failed', 'a has recovered', 'a failed', 'a has recovered']);
  });

  it('of a busy job draws reminders, though a success follows each failure at once', async () => {
    const { rig, run, titles } = await watched();
    for (const _ of upTo(30)) {
      await rig.send('run', 'a');
      await rig.work(failedForGood);
      await run(succeeded(), '3s');
      await run(succeeded(), '5m');
    }
    expect(await titles()).toEqual(['a failed', 'a has recovered', 'a failed', 'Still: a failed']);
  });

  it('escalates after failures in a row, and both channels hear of the recovery', async () => {
    const { run, titles } = await watched({ owner: { channel: 'ops', escalate: { after: 3, channel: 'lead' } } });
    for (const outcome of [failedForGood, failedForGood, succeeded(), failedForGood, failedForGood])
      await run(outcome, '2s');
    expect(await titles('lead')).toEqual([]);
    for (const outcome of [failedForGood, failedForGood, succeeded()]) await run(outcome, '10s');
    expect(await titles('lead')).toEqual(['a has failed 3 times in a row', 'a has recovered']);
    expect(await titles()).toEqual(['a failed', 'a has failed 3 times in a row', 'a has recovered']);
  });

  it('counts its failures in plain words, and a suspension is not one of them', async () => {
    const owner = { channel: 'ops', escalate: { after: 1, channel: 'lead' } };
    const { run, titles, lastText } = await watched({ owner, suspendAfter: 2 });
    for (const _ of upTo(2)) await run(failedForGood);
    expect(await titles('lead')).toEqual(['a failed', 'a is suspended']);
    expect(await lastText()).toContain('UTC, 2 times');
  });

  it('is not over while one shard still fails', async () => {
    const { rig, pass, titles } = await watched({ shards: 2 });
    const runShards = async (second: Outcome) => {
      await rig.send('run', 'a');
      const [zero, one] = await rig.claim();
      await rig.finish(zero);
      await pass('20s');
      await rig.finish(one, second);
      await pass('20s');
    };
    await runShards(failedForGood);
    await runShards(failedForGood);
    expect(await titles()).toEqual(['a failed']);
    await runShards(succeeded());
    expect(await titles()).toEqual(['a failed', 'a has recovered']);
  });

  it('ends in silence when its job is deleted', async () => {
    const { rig, run, pass, titles } = await watched();
    await run(failedForGood, '0s');
    await rig.send('delete', 'a');
    await pass('1h');
    expect(await titles()).toEqual([]);
  });
});

describe('the owner is told', () => {
  it('of a suspension, and reminded until the job is started', async () => {
    const { rig, run, pass, titles, lastText } = await watched({ suspendAfter: 2 });
    await run(failedForGood);
    await run(failedForGood);
    expect(await lastText()).toMatch(/2 runs failed in a row; the last said: boom[\s\S]*belfry job start a/);
    await pass('1h');
    await rig.send('start', 'a');
    await pass('2d');
    expect(await titles()).toEqual(['a failed', 'a is suspended', 'Still: a is suspended']);
  });

  it('of an unconfirmed run', async () => {
    const { run, titles, lastText } = await watched({ onUnknown: 'confirm' });
    await run(unknown);
    expect(await titles()).toEqual(['a has a run of unknown outcome']);
    expect(await lastText()).toContain('belfry run resolve 1');
  });

  it('of missed slots', async () => {
    const { pass, titles, lastText } = await watched({ trigger: { cron: '0 * * * *' }, misfire: 'skip' });
    await pass('3h30m');
    await pass('3s');
    expect([await titles(), await lastText()]).toEqual([['a missed its time'], expect.stringContaining('3 slots')]);
  });

  it('of a run that is queued past startWithin, and why', async () => {
    const { rig, pass, titles, lastText } = await watched({ startWithin: '1m' });
    await rig.send('run', 'a');
    const watchAfter = async (duration: string) => {
      await pass(duration);
      await watchQueues(rig.runtime);
      await pass('3s');
      return titles();
    };
    expect(await watchAfter('1m')).toEqual([]);
    expect(await watchAfter('0s')).toEqual(['a has been queued too long']);
    expect(await lastText()).toContain('1 waiting, the oldest for 1m3s. No live worker has the handler "work"');
    expect(await watchAfter('10m')).toHaveLength(1);
  });

  it('once of many jobs that fail together, and once of their recovery', async () => {
    const { rig, pass, titles, lastText } = await watched({}, { BELFRY_ALERT_CHANNEL: 'ops' });
    const jobs = upTo(50).map((index) => `job-${index}`);
    await rig.apply({ jobs: jobs.map((key) => ({ key, handler: 'work' })) });
    for (const outcome of [failedForGood, succeeded()]) {
      await rig.sendAll(jobs.map((job) => ({ type: 'run', job })));
      await rig.work(outcome);
      await pass('10s');
    }
    expect(await titles()).toEqual(['50 jobs are in trouble', '50 jobs have recovered']);
    expect(await lastText()).toContain('and 30 more');
  });

  it('once in a chat, though each job mentions someone else', async () => {
    const { rig, pass, titles } = await watched();
    const jobs = upTo(30).map((index) => ({
      key: `job-${index}`,
      handler: 'work',
      owner: { channel: 'ops', mention: `u${index}` },
    }));
    await rig.apply({ jobs });
    await rig.sendAll(jobs.map(({ key }) => ({ type: 'run', job: key })));
    await rig.work(failedForGood);
    await pass('3s');
    expect(await titles()).toEqual(['30 jobs are in trouble']);
    expect((await rig.runs('belfry.deliver.ops'))[0].input.mention).toHaveLength(20);
  });

  it('in one message when an escalation is to other people in the same chat', async () => {
    const escalate = { after: 1, channel: 'ops', mention: 'lead' };
    const { rig, run } = await watched({ owner: { channel: 'ops', mention: 'ana', escalate } });
    await run(failedForGood);
    expect(await rig.runs('belfry.deliver.ops')).toMatchObject([{ input: { mention: ['ana', 'lead'] } }]);
  });

  it('in a few messages of many jobs that fail one after another', async () => {
    const { rig, run, pass, titles } = await watched({}, { BELFRY_ALERT_CHANNEL: 'all' });
    const jobs = upTo(18).map((index) => `job-${index}`);
    await rig.apply({ jobs: jobs.map((key) => ({ key, handler: 'work' })) });
    for (const job of jobs) await run(failedForGood, '3s', job);
    await pass('1m');
    expect(await titles('all')).toEqual([...jobs.slice(0, 6).map((job) => `${job} failed`), '12 jobs are in trouble']);
  });
});

describe('an alert', () => {
  const failedAlerts = async ({ runtime }: Rig) => (await runtime.metrics.failedAlerts.get()).values[0].value;

  it('that may have arrived is retried; one that fails raises none, and shows in the metrics and the diagnosis', async () => {
    const { rig, robot, pass, settle, expire, deliveries } = await notifying({
      ding: { onUnknown: 'confirm' },
      settings: { BELFRY_ALERT_CHANNEL: 'mail' },
    });
    robot.misbehave = (response) => response.destroy();
    await rig.add('a', { owner: { channel: 'ding' } });
    await rig.send('run', 'a');
    await rig.work(failedForGood);
    for (const [index, wait] of ['3s', '10s', '1m', '5m'].entries()) {
      await pass(wait);
      await expect.poll(() => robot.requests.length).toBe(index + 1);
      await settle('ding', index < 3 ? 'retrying' : 'queued');
    }
    await pass('25h');
    await expire('ding', 'failed');
    await pass('1h');
    expect([await deliveries('mail'), await failedAlerts(rig)]).toEqual([[], 1]);
    const finding = {
      level: 'error',
      subject: 'channel ding',
      message: expect.stringContaining('1 of its alerts failed'),
    };
    expect(await diagnose(rig.runtime, rootAccess)).toContainEqual(finding);
  });

  it('with no channel to go to shows there too, and the job warns of a channel that does not exist', async () => {
    const { rig, run } = await watched({ owner: { channel: 'typo' } });
    await run(failedForGood);
    expect(await failedAlerts(rig)).toBe(1);
    expect(
      (await diagnose(rig.runtime, rootAccess)).filter(({ subject }) => subject === 'a').map(({ message }) => message),
    ).toEqual(
      expect.arrayContaining([
        expect.stringContaining('Nobody was alerted'),
        expect.stringContaining('the channel "typo"'),
      ]),
    );
  });

  it('keeps its place in front, though it was the probe of a breaker', async () => {
    const { rig, robot, pass, notify, deliveries } = await notifying({
      ding: { rate: '2/m', breaker: { failures: 1 }, retry: { delays: [] } },
    });
    robot.misbehave = busy;
    await notify({ channel: 'ding', title: 'News' }, 0);
    await expect.poll(() => deliveries('ding')).toMatchObject([{ state: 'queued', attempt: 1 }]);
    await notify({ channel: 'ding', title: 'News' }, ...upTo(4));
    await rig.add('a', { owner: { channel: 'ding' } });
    await rig.send('run', 'a');
    await rig.work(failedForGood);
    await pass('3s');
    await pass('2m');
    await expect.poll(async () => (await deliveries('ding'))[5]).toMatchObject({ state: 'queued', attempt: 1 });
    robot.misbehave = undefined;
    await pass('2m');
    await expect.poll(() => robot.posted.map(({ title }) => title)).toEqual(['a failed', 'News']);
  });

  it('goes ahead of the messages that wait for the rate', async () => {
    const { rig, robot, pass, notify, settle } = await notifying({ ding: { rate: '1/m' } });
    await notify({ channel: 'ding', title: 'News' }, 1, 2, 3);
    await expect.poll(() => robot.posted.length).toBe(1);
    await rig.add('a', { owner: { channel: 'ding' } });
    await rig.send('run', 'a');
    await rig.work(failedForGood);
    await settle('ding', 'succeeded', 'queued', 'queued');
    await pass('3s');
    await pass('80s');
    await settle('ding', 'succeeded', ...times(2, 'queued'), 'succeeded');
  });
});
