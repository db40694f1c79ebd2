import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { buildCalendar, calendarDaysOf } from '../../../../shared/base/schedule/calendar.js';
import { chooseStories } from '../../../../shared/features/digest/choose.js';
import { Memory } from '../../../../shared/features/digest/memory.js';
import { firstEditionSince, Windows } from '../../../../shared/features/digest/window.js';

const hour = 3_600_000;
const today = Date.parse('2027-03-02T08:00:00Z');
const yesterday = { day: '2027-03-01', plannedAt: today - 24 * hour };
const [then, since] = [today - 25 * hour, today - hour];

function feed(items: object[], name = 'a') {
  const usual = { title: 'Kafka brokers are restarted', link: 'https://a.example/1', published: then, summary: '' };
  return { name, where: name, weight: 1, dropped: {}, items: items.map((item) => ({ ...usual, ...item })) };
}

function kept(source: ReturnType<typeof feed>, marks: string[] = []) {
  const history = { windows: new Windows({}, today, today - 48 * hour), memory: new Memory([{ ...yesterday, marks }]) };
  return chooseStories([source], { sources: [] }, today, history).filter(({ dropped }) => !dropped);
}

const after = (sent: object[], now: object[], name?: string) =>
  kept(feed(now, name), new Memory().marksFor(kept(feed(sent)), [], yesterday));

const link = 'https://a.example/2';
const daily = { title: 'Daily update' };
const other = { id: 'x', title: 'Other', link: 'https://a.example/other' };

describe('after an edition', () => {
  it.each([
    ['with a new title, date and text', [{ id: '1' }], [{ id: '1', title: 'New', published: since, summary: 'S' }]],
    ['with the same, and no id', [{}, other], [{ title: 'New', published: since, summary: 'S' }, other]],
    ['with a new title and link', [{ id: '1' }], [{ id: '1', title: 'New', link }]],
    ['with a new id', [{ id: '1', ...daily }], [{ id: '2', ...daily }]],
    ['with a new id and no date', [{ id: '1', ...daily, published: null }], [{ id: '2', ...daily, published: null }]],
    ['with a new id and date', [{ id: '1' }], [{ id: '2', published: since }]],
    ['with a new id, on a shared link', [{ id: '1' }, { id: '2', ...daily }], [{ id: '3' }, { id: '4', ...daily }]],
    ['with a new id and a newly signed link', [{ id: '1', ...daily }], [{ id: '2', ...daily, link }]],
    ['at a new position', [{ id: '1' }, { ...other, id: '2' }], [{ ...other, id: '1' }, { id: '2' }]],
  ])('a story does not come again %s', (_change, sent, now) => expect(after(sent, now)).toEqual([]));

  it.each([
    ['a title', [{ id: '1', ...daily }], [{ id: '2', ...daily, link, published: since }]],
    ['a title, without ids or dates', [{ ...daily, published: null }], [{ ...daily, link, published: null }]],
    ['a long title', [{ id: '1' }], [{ id: '2', link, published: since }]],
    ['a link', [{ id: '1' }], [{ id: '2', title: 'New', published: since }]],
    ['a link, without ids', [{}], [{ title: 'New', published: since }, {}]],
    ['the link of a feed with one item', [{ summary: 'A' }], [{ title: 'New', published: since, summary: 'B' }]],
    ['a link and a title', [{ id: '1', ...daily }], [{ id: '2', ...daily, published: since }]],
    ['a link and a long title', [{ id: '1' }, other], [{ id: '2', published: since }, other]],
    ['all but its id', [{ id: '1' }], [{ id: '2' }, { id: '1' }]],
    ['a position', [{ id: '1' }], [{ id: '1', title: 'New', link, published: since }, { id: '2' }]],
  ])('a new story comes that shares %s', (_part, sent, now) => {
    expect(after(sent, now).map(({ copies }) => copies[0].item)).toMatchObject([now[0]]);
  });

  it('another source repeats neither its link nor a title that says enough', () => {
    const release = { title: 'v2.0.0', link: 'https://a.example/v2' };
    const now = [{ link }, { ...other, title: 'Retold' }, { ...release, link: 'https://b.example/v2' }];
    expect(after([{}, other, release], now, 'b').map(({ title }) => title)).toEqual(['v2.0.0']);
  });

  it('that stored only hashes of titles and links, its stories do not come again, and new ones do', () => {
    const parts = ['is', 'a.example/1?', 'advisory1', 'a.example/2?', 'dailyupdate', 'kafka4.0released'];
    const marks = parts.map((part) => createHash('sha256').update(part).digest('hex'));
    const sent = [
      { title: 'Is <script> ready?' },
      { title: 'Advisory 1', link },
      { title: 'Kafka 4.0 released', link: other.link },
    ];
    const fresh = [
      { title: 'Advisory 2', link },
      { ...daily, link: 'https://a.example/3' },
    ];
    expect(kept(feed([...sent, ...fresh]), marks)).toMatchObject(fresh);
  });
});

describe('a first edition', () => {
  const weekdays = { cron: '0 8 * * 1-5', timezone: 'UTC' };
  const at = (time: string) => Date.parse(`2027-03-${time}:00Z`);
  const calendar = buildCalendar('own', calendarDaysOf({ daysOff: ['2027-03-08'] }));

  it.each([
    ['on a Monday', weekdays, '08T08:00', '08T08:00', '05T08:00'],
    ['on a Tuesday', weekdays, '09T08:00', '09T08:00', '08T08:00'],
    ['an hour after the slot', weekdays, '08T09:00', '08T09:00', '05T09:00'],
    ['after a slot without one', weekdays, '04T12:00', '08T08:00', '04T08:00'],
    ['after a holiday', { ...weekdays, calendar: 'own' }, '09T08:00', '09T08:00', '05T08:00'],
    ['at startAt', { ...weekdays, startAt: '2027-03-08T00:00:00Z' }, '01T00:00', '08T08:00', '05T08:00'],
    [
      'every other week',
      { cron: '0 8 * * 1', weekInterval: 2, startAt: '2027-03-22T00:00:00Z' },
      '22T08:00',
      '22T08:00',
      '08T08:00',
    ],
    ['of an interval', { every: '7d' }, '08T08:00', '08T08:00', '01T08:00'],
  ])('%s starts at the slot before', (_when, trigger, created, planned, start) => {
    const times = { createdAt: at(created), plannedAt: at(planned) };
    expect(firstEditionSince(trigger, 'calendar' in trigger ? calendar : undefined, times)).toBe(at(start));
  });

  it('covers a day at least, and a given freshFor exactly', () => {
    const [hourly, given] = [new Windows({}, today, since), new Windows({ freshFor: '2h' }, today, then)];
    expect([hourly.of(feed([])).before, given.of(feed([])).before]).toEqual([24 * hour, 2 * hour]);
  });
});
