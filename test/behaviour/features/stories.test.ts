import { expect, it } from 'vitest';
import { startReportBuilder } from '../../../services/report-builder/report-builder.js';
import { listReports, marksSince, readReport } from '../../../shared/features/reports/reports.js';
import { startFeed } from '../../support/feed.js';
import { notifying } from '../../support/notifying.js';

const down = (response) => response.writeHead(503).end();

/** A digest of two feeds, one second before its slot on Friday 5 March. */
async function digesting(cron: string, params = {}) {
  const { rig } = await notifying({ settings: { now: '2027-03-05T07:59:59Z' } });
  const { store } = rig.runtime;
  const [feed, second] = [await startFeed('feed'), await startFeed('second')];
  await rig.add('news', {
    handler: 'digest',
    trigger: { cron, timezone: 'UTC' },
    misfire: 'skip',
    retry: { delays: [] },
    params: { sources: [feed.url, second.url], ...params },
  });
  rig.keep(await startReportBuilder(rig.runtime));
  return {
    store,
    feed,
    second,
    publish: (title: string, date: string, into = feed) => {
      into.titles.push(title);
      into.dates[title] = `2027-03-${date}:00Z`;
    },
    slot: async (wait: string) => {
      await rig.pass(wait);
      await expect
        .poll(async () => (await rig.states('news')).filter((state) => /queued|running/.test(state)))
        .toEqual([]);
      return (await rig.runs('news')).at(-1);
    },
    editions: async () => {
      const { items } = await listReports(store, { limit: 100 });
      const reports = await Promise.all(items.reverse().map(({ id }) => readReport(store, Number(id))));
      return reports.map(({ date, items: stories }) => `${date.slice(5)} ${stories.map(({ title }) => title)}`);
    },
  };
}

it('has the weekend and a late arrival in the Monday edition, repeats nothing, and counts every item', async () => {
  const { publish, slot, editions } = await digesting('0 8 * * 1-5', { remember: '1h' });
  publish('Friday', '05T06:00');
  publish('Old', '02T06:00');
  await slot('1s');
  publish('Late', '04T20:00');
  publish('Saturday', '06T10:00');
  const counts = { items: 4, kept: 2, dropped: { stale: 1, sentBefore: 1 } };
  expect((await slot('3d')).output).toMatchObject({ ...counts, sources: [counts, { items: 0 }] });
  await slot('1d');
  expect(await editions()).toEqual(['03-05 Friday', '03-08 Saturday,Late']);
});

it('makes up for failed slots, also before the first edition, and for a source that was down', async () => {
  const { feed, second, publish, slot, editions } = await digesting('0 8 * * 1-5');
  publish('Thursday', '04T10:00');
  publish('Saturday', '06T10:00', second);
  [feed.hold, second.hold] = [down, down];
  expect((await slot('1s')).state).toBe('failed');
  feed.hold = undefined;
  await slot('3d');
  publish('Tuesday', '09T06:00');
  await slot('1d');
  second.hold = undefined;
  await slot('1d');
  expect(await editions()).toEqual(['03-08 Thursday', '03-09 Tuesday', '03-10 Saturday']);
});

it('repeats no dated story when the memory is off', async () => {
  const { publish, slot, editions } = await digesting('0 8 * * 1-5', { remember: '0s' });
  publish('Friday', '05T06:00');
  await slot('1s');
  publish('Saturday', '06T10:00');
  await slot('3d');
  expect(await editions()).toEqual(['03-05 Friday', '03-08 Saturday']);
});

it('keeps to a freshFor that is given', async () => {
  const { publish, slot, editions } = await digesting('0 8 * * 1-5', { freshFor: '24h' });
  publish('Friday', '05T06:00');
  await slot('1s');
  publish('Saturday', '06T10:00');
  publish('Sunday', '07T10:00');
  await slot('3d');
  expect(await editions()).toEqual(['03-05 Friday', '03-08 Sunday']);
});

it('sends an undated story once, across weeks without an edition and without its source, and forgets one that left', async () => {
  const { store, feed, second, slot, editions } = await digesting('0 8 * * *');
  feed.titles = ['Stays'];
  second.titles = ['Leaves'];
  await slot('1s');
  await slot('20d');
  feed.hold = down;
  for (const title of ['A', 'B', 'C']) {
    second.titles = [title];
    await slot('20d');
  }
  feed.hold = undefined;
  expect((await slot('20d')).output).toMatchObject({ report: null, dropped: { sentBefore: 2 } });
  expect(await editions()).toEqual(['03-05 Stays,Leaves', '04-14 A', '05-04 B', '05-24 C']);
  // C; B, which left lately; Stays; and the gap of its source.
  expect((await marksSince(store, 'news', 0)).at(-1)?.marks).toHaveLength(4);
});
