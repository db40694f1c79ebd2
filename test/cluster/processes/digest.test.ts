import { expect, it } from 'vitest';
import { startRobot } from '../../support/dingtalk.js';
import { freshEnvironment } from '../../support/environment.js';
import { startFeed } from '../../support/feed.js';
import { twoChannels, upTo } from '../../support/notifying.js';
import { Product } from '../../support/product.js';
import { startMailServer } from '../../support/smtp.js';

it('sends one digest to each destination, though a source hangs and its builder is killed', {
  timeout: 240_000,
}, async () => {
  const [robot, inbox, feed, hanging] = await Promise.all([
    startRobot(),
    startMailServer(),
    startFeed('feed', 'Kafka news', 'MySQL news'),
    startFeed('hanging'),
  ]);
  hanging.hold = () => new Promise(() => {});
  const { channels, settings: secrets } = twoChannels(robot, inbox);
  const settings = await freshEnvironment({
    ...secrets,
    BELFRY_LEASE: '10s',
    BELFRY_PUBLIC_URL: 'https://belfry.example',
  });
  const start = (services: string, name: string) => Product.start(settings, '--services', services, '--name', name);
  const names = ['one', 'two'];
  const [api] = await Promise.all(
    ['api,scheduler,runner', 'notifier'].flatMap((services) => names.map((name) => start(services, name))),
  );
  const builders = await Promise.all(names.map((name) => start('report-builder', name)));
  const readers = upTo(20)
    .map((index) => `reader${index}@example.com`)
    .sort();
  await api.request('POST', '/lists/all/subscribers', readers, { 'content-type': 'application/json' });

  // Yesterday's slot is backfilled and today's fires, so that two days pass in one test.
  const soon = new Date(Date.now() + 45_000);
  const trigger = {
    cron: `${soon.getUTCSeconds()} ${soon.getUTCMinutes()} ${soon.getUTCHours()} * * *`,
    timezone: 'UTC',
  };
  const params = {
    sources: [feed.url, hanging.url],
    keywords: ['Kafka', 'MySQL'],
    deliver: [{ channel: 'ding' }, { channel: 'mail', list: 'all' }],
  };
  const job = { key: 'news', handler: 'digest', trigger, params, overlap: 'queue', retry: { delays: ['1s', '1s'] } };
  await api.call('POST', '/apply', { channels, jobs: [job] });
  const runs = () => api.runs({ job: 'news' });
  const killInRun = async (index: number, fetches: number) => {
    await expect.poll(() => hanging.calls.length, { timeout: 90_000 }).toBe(fetches);
    const victim = names.indexOf((await runs())[index].worker);
    await builders[victim].kill();
    builders[victim] = await start('report-builder', names[victim]);
  };
  await api.call('POST', '/jobs/news/backfill', { from: new Date(Date.now() - 86_400_000), to: new Date() });
  await expect.poll(() => robot.posted.length, { timeout: 40_000 }).toBe(1);
  feed.titles = ['Kafka news', 'MySQL news', 'Kafka again'];
  await killInRun(1, 2);

  const unfinished = async () => (await api.runs()).filter(({ state }) => state !== 'succeeded').length;
  await expect.poll(unfinished, { timeout: 90_000, interval: 500 }).toBe(0);
  expect(await runs()).toMatchObject([
    { attempt: 1 },
    { attempt: 2, output: { sources: [{ items: 3 }, { error: expect.stringContaining('5s') }] } },
  ]);
  expect(robot.posted.map(({ text }) => text.match(/(Kafka|MySQL) \w+/g))).toEqual([
    ['Kafka news', 'MySQL news'],
    ['Kafka again'],
  ]);
  const { items: reports } = await api.call('GET', '/reports?job=news');
  expect(new Set(reports.map(({ date }) => date)).size).toBe(2);
  for (const { title } of reports) {
    expect(
      inbox.mails
        .filter(({ subject }) => subject === title)
        .flatMap(({ recipients }) => recipients)
        .sort(),
    ).toEqual(readers);
  }
});
