import { describe, expect, it } from 'vitest';
import { explain } from '../../services/api/why/explain.js';
import { Outlets } from '../../services/notifier/outlets.js';
import { rootAccess } from '../../shared/access/access.js';
import { BreakerState } from '../../shared/channels/breaker-state.js';
import { readChannels } from '../../shared/channels/channels.js';
import { changeState, findSubscriber, importSubscribers } from '../../shared/subscribers/subscribers.js';
import { busy } from '../support/dingtalk.js';
import { notifying, secret, times, upTo } from '../support/notifying.js';
import type { Rig } from '../support/rig.js';

const toDing = { channel: 'ding', title: 'Order {{ input }}' };

async function breakerOf({ runtime, now }: Rig, name: string) {
  const [channel] = (await readChannels(runtime.store)).filter((each) => each.name === name);
  return new BreakerState(runtime.coordination, channel).status(now);
}

/** How many of the channel's deliveries a notifier that has just started would take. */
async function allowance({ runtime }: Rig, channel: string) {
  const outlets = new Outlets(runtime);
  const counts = await outlets.pace(100);
  outlets.close();
  return counts.get(`belfry.deliver.${channel}`);
}

describe('a delivery', () => {
  it('reaches a robot signed, with its keyword and mentions', async () => {
    const { robot, notify, settle } = await notifying({ ding: { keyword: '告警' }, robot: { keyword: '告警' } });
    const text = '**{{ input.id }}** was paid\n[Open it](https://shop.example.com/{{ input.id }})';
    await notify(
      { channel: 'ding', title: '已支付', text, mention: [13800000000, 'u7', 'ALL'] },
      { id: 9007199254740993n },
    );
    await settle('ding', 'succeeded');
    expect(robot.posted[0].body).toEqual({
      msgtype: 'markdown',
      markdown: {
        title: '告警 · 已支付',
        text: '#### 告警 · 已支付\n\n**9007199254740993** was paid  \n[Open it](https://shop.example.com/9007199254740993)\n\n@13800000000 @u7',
      },
      at: { atMobiles: ['13800000000'], atUserIds: ['u7'], isAtAll: true },
    });
  });

  it('is tried at 0, 10 s, 70 s and 370 s, across a restart, and then its owner is told once', async () => {
    const { rig, robot, inbox, notify, settle, pass, restart, deliveries } = await notifying();
    const start = rig.now;
    robot.misbehave = busy;
    await notify(toDing, 1);
    for (const [index, wait] of ['9999ms', '59s999ms', '4m59s999ms'].entries()) {
      await expect.poll(() => deliveries('ding')).toMatchObject([{ state: 'retrying', attempt: index + 1 }]);
      await restart(() => rig.pass(wait));
      await pass('1ms');
    }
    await settle('ding', 'failed');
    expect(robot.requests.map((at) => at - start)).toEqual([0, 10_000, 70_000, 370_000]);
    await pass('3s');
    await settle('mail', 'succeeded');
    await pass('2d');
    const [{ id }] = await deliveries('ding');
    expect(await deliveries('mail')).toHaveLength(1);
    expect(inbox.mails[0]).toMatchObject({
      subject: 'Delivery to ding for news failed',
      recipients: ['ops@example.com'],
    });
    expect(inbox.mails[0].text).toContain('DingTalk answered -1 (system busy)');
    expect(inbox.mails[0].html).toContain(`https://belfry.example.com/runs/${id}`);
  });

  it.each([
    ['ding', { BELFRY_SECRET_SIGN: 'SECwrong' }, /sign not match.*set the channel's secret/],
    ['ding', { BELFRY_OUTBOUND_DENY: '127.0.0.1' }, /BELFRY_OUTBOUND_DENY/],
    ['mail', { BELFRY_OUTBOUND_DENY: '127.0.0.1' }, /BELFRY_OUTBOUND_DENY/],
    ['mail', { BELFRY_SECRET_SMTP: 'wrong' }, /535 \[secret\] is not.*check the channel's user, password/],
  ])('to %s fails at once under %o, and says what to fix', async (channel, settings, error) => {
    const { notify, deliveries } = await notifying({ settings });
    await notify({ channel, title: 'Hello' });
    await expect
      .poll(() => deliveries(channel))
      .toMatchObject([{ state: 'failed', attempt: 1, error: expect.stringMatching(error) }]);
  });

  it('hides a password that a secret address holds unencoded, and nothing else', async () => {
    const { rig, inbox, channels, notify, deliveries } = await notifying();
    (rig.runtime.settings.secrets as Map<string, string>).set('URL', inbox.url.replace('@', ':a@b/wrong#1@'));
    await rig.apply({ channels: [{ ...channels[1], url: secret('URL'), secret: undefined }] });
    await notify({ channel: 'mail', title: 'Hello' });
    await expect.poll(async () => (await deliveries('mail'))[0].state).toBe('failed');
    expect((await deliveries('mail'))[0].error).toContain('The mail server answered "535 [secret] is not');
  });

  it('that is too long is split between items, and a part that arrived is not sent again', async () => {
    const { robot, notify, settle, pass, restart } = await notifying();
    robot.misbehave = (response, request) => request === 2 && busy(response);
    const text = '{% for n in (1..40) %}Item {{ n }}\n{{ input }}\n\n{% endfor %}';
    await notify({ channel: 'ding', title: 'Long', text, mention: 'all' }, '长'.repeat(400));
    await settle('ding', 'retrying');
    await restart();
    await pass('10s');
    await settle('ding', 'succeeded');
    expect(robot.posted.map(({ title, body }) => [title, body.at.isAtAll])).toEqual([
      ['Long (1/3)', true],
      ['Long (2/3)', false],
      ['Long (3/3)', false],
    ]);
    const items = robot.posted.flatMap((part) => part.text.match(/Item \d+(?= {2}\n长{400})/g));
    expect(items).toEqual(upTo(40).map((index) => `Item ${index + 1}`));
  });

  it('spends no retry when its channel is changed between two parts', async () => {
    const { rig, robot, channels, notify, settle } = await notifying({ ding: { retry: { delays: [] } } });
    let answer = () => {};
    robot.misbehave = (response, request) => {
      if (request > 1) return false;
      answer = () => response.end('{"errcode":0}');
      return true;
    };
    await notify({ channel: 'ding', title: 'Long', text: '{{ input }}' }, '长'.repeat(8000));
    await expect.poll(() => robot.requests.length).toBe(1);
    await rig.apply({ channels: [{ ...channels[0], rate: '19/m' }] });
    await notify(toDing, 1);
    await settle('ding', 'running', 'succeeded');
    answer();
    await settle('ding', 'succeeded', 'succeeded');
    expect(robot.posted.map(({ title }) => title)).toEqual(['Order 1', 'Long (2/2)']);
  });

  it('to a robot that may have it is unconfirmed, and its owner is told', async () => {
    const { robot, inbox, notify, settle, pass } = await notifying();
    robot.misbehave = (response) => response.destroy();
    await notify(toDing, 1);
    await settle('ding', 'unconfirmed');
    await pass('1h');
    await settle('mail', 'succeeded');
    expect([robot.requests.length, inbox.mails[0].subject]).toEqual([
      1,
      'Delivery to ding for news may not have arrived',
    ]);
  });

  it('to such a robot is retried if the channel asks for that', async () => {
    const { robot, notify, settle } = await notifying({ ding: { onUnknown: 'retry' } });
    robot.misbehave = (response) => response.destroy();
    await notify(toDing, 1);
    await settle('ding', 'retrying');
  });

  it('by mail that may have arrived is retried under the same Message-ID', async () => {
    const { inbox, notify, settle, pass, deliveries, rig } = await notifying();
    inbox.hangUps = 1;
    await notify({ channel: 'mail', title: 'Receipt', to: '{{ input }}' }, 'Ana <ANA@example.com>');
    await settle('mail', 'retrying');
    await pass('10s');
    await settle('mail', 'succeeded');
    const [first] = inbox.mails;
    expect(inbox.mails).toMatchObject(times(2, { messageId: first.messageId, recipients: ['ana@example.com'] }));
    expect((await rig.run((await deliveries('mail'))[0].id)).attempts[0].outcome).toBe('unknown');
  });

  it.each([
    [{ channel: 'gone' }, /no channel "gone"/],
    [{ channel: 'mail', list: 'nobody' }, /no list "nobody"/],
    [{ channel: 'ding', to: 'a@example.com' }, /params.to: is for mail/],
    [{ channel: 'mail', to: '{{ input }}' }, /params.to: must be one mail address/],
  ])('is not made for %o', async (params, error) => {
    const { rig, notify } = await notifying();
    await notify({ title: 'Hello', ...params }, 'a@example.com, b@example.com');
    expect(await rig.runs('news')).toMatchObject([
      { state: 'failed', attempt: 1, error: expect.stringMatching(error) },
    ]);
  });
});

describe('a breaker', () => {
  it('opens, lets no request leave, spares other channels, and then every waiting message arrives once', async () => {
    const { rig, robot, notify, settle, pass, restart, deliveries } = await notifying({
      ding: { rate: '100/m' },
      robot: { limit: 100 },
    });
    robot.misbehave = busy;
    await notify(toDing, ...upTo(5));
    await settle('ding', ...times(5, 'retrying'));
    expect(await breakerOf(rig, 'ding')).toMatchObject({
      state: 'open',
      cause: expect.stringContaining('system busy'),
    });
    await restart();
    await notify(toDing, ...upTo(20).map((index) => index + 5));
    await pass('25s');
    await notify({ channel: 'mail', title: 'Unaffected' });
    await settle('mail', 'succeeded');
    expect([robot.requests.length, await allowance(rig, 'ding')]).toEqual([5, 0]);
    expect((await deliveries('ding')).map(({ attempt }) => attempt)).toEqual([...times(5, 1), ...times(20, 0)]);

    for (const probes of [1, 2, 3, 4, 5]) {
      await pass('40s');
      await expect.poll(() => robot.requests.length).toBe(5 + probes);
      await settle('ding', ...times(25, 'queued'));
    }
    robot.misbehave = undefined;
    await pass('40s');
    await settle('ding', ...times(25, 'succeeded'));
    expect(robot.posted.map(({ title }) => title).sort()).toEqual(
      upTo(25)
        .map((index) => `Order ${index}`)
        .sort(),
    );
    expect([robot.requests.length, (await breakerOf(rig, 'ding')).state]).toEqual([35, 'closed']);
  });

  it('opens under slow traffic; what waits is reported, keeps its retries, and at last expires', async () => {
    const { rig, robot, inbox, notify, settle, pass, deliveries } = await notifying({
      ding: { retry: { delays: [] }, expireAfter: '2h' },
    });
    robot.misbehave = busy;
    for (const count of [1, 2, 3, 4, 5]) {
      expect((await breakerOf(rig, 'ding')).state).toBe('closed');
      await pass('6h');
      await notify(toDing, count);
      await settle('ding', ...times(count, 'failed'));
    }
    await notify(toDing, 6);
    await pass('20m');
    await expect.poll(async () => (await deliveries('ding'))[5]).toMatchObject({ state: 'queued', attempt: 1 });
    await expect
      .poll(() => pass('1s').then(() => inbox.mails.map(({ subject }) => subject)))
      .toContain('Delivery to ding for news is held up');
    await pass('2h');
    await settle('ding', ...times(6, 'failed'));
    expect((await deliveries('ding'))[5].error).toMatch(/^It expired, having waited 2h.*system busy/);
  });

  it('opens when most sends fail, though never five in a row', async () => {
    const { rig, robot, notify, deliveries } = await notifying({ ding: { rate: '100/m' }, robot: { limit: 100 } });
    robot.misbehave = (response, request) => request % 4 !== 1 && busy(response);
    for (const count of upTo(20)) {
      expect((await breakerOf(rig, 'ding')).state).toBe('closed');
      await notify(toDing, count);
      await expect.poll(async () => (await deliveries('ding'))[count].state).toMatch(/succeeded|retrying/);
    }
    expect((await breakerOf(rig, 'ding')).state).toBe('open');
  });

  it('opens for ten minutes when the robot says that it is blocked, and closes when the channel is changed', async () => {
    const { rig, notify, deliveries, channels } = await notifying({ robot: { limit: 0 } });
    await notify(toDing, 1);
    await expect
      .poll(() => deliveries('ding'))
      .toMatchObject([{ state: 'queued', reason: expect.stringContaining('410100') }]);
    expect(Date.parse(String((await breakerOf(rig, 'ding')).until)) - rig.now).toBeGreaterThanOrEqual(600_000);
    await rig.apply({ channels: [{ ...channels[0], url: secret('OTHER') }] });
    await expect.poll(async () => (await deliveries('ding'))[0].error).toContain('BELFRY_SECRET_OTHER');
  });

  it('is named by "why", as is the rate', async () => {
    const { rig, robot, notify, settle } = await notifying({ ding: { breaker: { failures: 1 } } });
    robot.misbehave = busy;
    await notify(toDing, 1);
    await settle('ding', 'retrying');
    await notify(toDing, 2);
    expect((await explain(rig.runtime, rootAccess, 'belfry.deliver.ding', {})).sentences).toEqual([
      'Its runs are the deliveries to the dingtalk channel "ding".',
      expect.stringMatching(/^Its breaker is open until .*system busy.*"belfry channel reset ding"/),
      expect.stringContaining('failed in attempt 1'),
      expect.stringContaining("has waited for its channel's breaker or rate, or for a notifier, since"),
    ]);
  });

  it('is not moved by refused recipients', async () => {
    const { rig, notify, settle } = await notifying();
    await notify({
      channel: 'mail',
      title: 'Hello',
      to: upTo(12).map((index) => `${index < 6 ? 'bad' : 'full'}${index}@example.com`),
    });
    await settle('mail', ...times(6, 'failed'), ...times(6, 'retrying'));
    expect((await breakerOf(rig, 'mail')).state).toBe('closed');
  });
});

describe('a rate', () => {
  it("keeps to the robot's twenty a minute in a sliding window, retries included, across a restart", async () => {
    const { rig, robot, notify, pass, restart, settle } = await notifying();
    const sent = async (count: number) => {
      await expect.poll(() => robot.requests.length).toBe(count);
      await restart();
    };
    robot.misbehave = (response, request) => request === 1 && busy(response);
    await notify(toDing, ...upTo(10));
    await sent(10);
    await pass('40s');
    await notify(toDing, ...upTo(25));
    await sent(20);
    expect(await allowance(rig, 'ding')).toBe(0);
    await pass('30s');
    await sent(30);
    expect(await allowance(rig, 'ding')).toBe(0);
    await pass('40s');
    await settle('ding', ...times(35, 'succeeded'));
    expect(robot.refusals).toEqual([]);
  });

  it('holds for mail when it is given, and while the server that shares it is away', async () => {
    const { rig, notify, settle, pass } = await notifying({ mail: { rate: '2 per hour' } });
    const away = () => Promise.reject(new Error('away'));
    Object.assign(rig.runtime.coordination, { occupy: away, occupied: away, read: away, forget: away });
    await notify({ channel: 'mail', title: 'Hello', to: ['a@example.com', 'b@example.com', 'c@example.com'] });
    await settle('mail', 'succeeded', 'succeeded', 'queued');
    await notify({ channel: 'ding', title: 'Later' });
    await settle('ding', 'succeeded');
    await settle('mail', 'succeeded', 'succeeded', 'queued');
    await pass('61m');
    await settle('mail', ...times(3, 'succeeded'));
  });

  it('counts what was sent while that server was away, once it is back', async () => {
    const { rig, notify, settle } = await notifying({ mail: { rate: '2 per hour' } });
    const { coordination } = rig.runtime;
    const { occupy, occupied } = coordination;
    const away = () => Promise.reject(new Error('away'));
    Object.assign(coordination, { occupy: away, occupied: away });
    await notify({ channel: 'mail', title: 'Hello', to: ['a@example.com', 'b@example.com', 'c@example.com'] });
    await settle('mail', 'succeeded', 'succeeded', 'queued');
    Object.assign(coordination, { occupy, occupied });
    await notify({ channel: 'ding', title: 'Later' });
    await settle('ding', 'succeeded');
    expect(await allowance(rig, 'mail')).toBe(0);
    expect(await rig.states('belfry.deliver.mail')).toEqual(['succeeded', 'succeeded', 'queued']);
  });
});

it('sends nothing to a subscriber who left while their mail waited', async () => {
  const { rig, inbox, notify, settle } = await notifying();
  const { store } = rig.runtime;
  const people = ['ana', 'bo'].map((name) => ({ name, address: `${name}@example.com` }));
  await store.transaction((transaction) => importSubscribers(transaction, 'all', people));
  await rig.send('stop', 'belfry.deliver.mail');
  await notify({ channel: 'mail', list: 'all', title: 'Hello' });
  await store.transaction(async (transaction) =>
    changeState(transaction, await findSubscriber(transaction, 'all', 'bo@example.com'), 'left'),
  );
  await rig.send('start', 'belfry.deliver.mail');
  await rig.fire();
  await settle('mail', 'succeeded', 'succeeded');
  expect(inbox.mails).toMatchObject([{ to: { text: '"ana" <ana@example.com>' } }]);
});
