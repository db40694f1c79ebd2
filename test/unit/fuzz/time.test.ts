import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from '../../../schemas/fields.js';
import { rateWindows } from '../../../schemas/flow.js';
import { limits } from '../../../schemas/limits.js';
import { duration, formatDuration, time, toIso, toMillis } from '../../../schemas/time.js';
import { resolveDialect } from '../../../shared/base/schedule/cron/dialect.js';
import { describeCron } from '../../../shared/base/schedule/describe.js';
import { createSchedule, upcoming } from '../../../shared/base/schedule/schedule.js';
import { channelSchema } from '../../../shared/features/channels/schema.js';
import { readDate } from '../../../shared/features/digest/feeds/dates.js';
import { fuzz, joined, mutated, oneOf, unlessRefused } from './fuzz.js';

const day = 86_400_000;
const zones = oneOf('UTC America/New_York Australia/Lord_Howe Pacific/Apia Asia/Shanghai');
const instants = fc.noBias(fc.integer({ min: 0, max: Date.UTC(2200, 0) }));

function field(min: number, max: number, special = '*') {
  const value = fc.integer({ min, max });
  const range = fc.tuple(value, value).map((ends) => ends.sort((a, b) => a - b).join('-'));
  const stepped = joined(fc.oneof(oneOf('*'), value, range), oneOf('/'), fc.integer({ min: 1, max }));
  const list = fc.array(fc.oneof(value, range, stepped), { minLength: 1, maxLength: 3 }).map(String);
  return fc.oneof(oneOf('*'), list, oneOf(special));
}

test('a time is written as the engine writes it', () => {
  const anyYear = fc.integer({ min: -8.64e15, max: 8.64e15 });
  const agrees = (millis: number) => toIso(millis) === new Date(millis).toISOString();
  fc.assert(fc.property(fc.oneof(instants, anyYear), agrees), { seed: 1, numRuns: 2000 });
  expect(() => toIso(Number.NaN)).toThrow(RangeError);
});

test('a cron expression has rising slots and words, or is refused', () => {
  const dates = field(1, 31, 'L LW L-3 L-30W 15W 31W 1,L 31');
  const weekdays = field(1, 7, 'MON-FRI FRI-MON 5L L 2#5 SUN#1 sat,0 7-7/2');
  const days = fc.oneof(fc.tuple(dates, oneOf('? *')), fc.tuple(oneOf('? *'), weekdays), fc.tuple(dates, weekdays));
  const expressions = fc
    .tuple(
      field(0, 59),
      field(0, 59),
      field(0, 23, '22-2 2'),
      days,
      field(1, 12, 'FEB nov-feb'),
      field(1970, 2099),
      fc.nat(2),
    )
    .map(([second, minute, hour, [date, weekday], month, year, layout]) =>
      [second, minute, hour, date, month, weekday, year].slice(layout ? 0 : 1, layout === 2 ? 7 : 6).join(' '),
    );
  const texts = mutated(
    fc.oneof({ arbitrary: expressions, weight: 9 }, oneOf('@daily @weekly @reboot')),
    oneOf('* ? L W # / - , 0 60 /0 JAN'),
  );
  const dialects = fc.constantFrom(undefined, undefined, undefined, 'unix', 'spring', 'quartz');
  return fuzz(
    400,
    fc.tuple(fc.oneof(expressions, texts), dialects, zones, instants),
    ([expression, named, timezone, after]) => {
      const dialect = unlessRefused(() => resolveDialect(expression, named));
      if (!dialect) return false;
      const schedule = createSchedule({ rule: { kind: 'cron', expression, dialect, timezone } });
      const slots = upcoming(schedule, after, 3);
      for (const [index, slot] of slots.entries()) {
        expect(slot).toBeGreaterThan(slots[index - 1] ?? after);
        expect([slot % 1000, schedule.next(slot - 1)]).toEqual([0, slot]);
      }
      for (const locale of ['en', 'zh'] as const)
        expect(describeCron(expression, dialect, locale)).not.toMatch(/^$|undefined|NaN|null|%s/);
      return true;
    },
  );
});

test('a duration is within its bounds and means the same once stored, or is refused', () => {
  const part = joined(fc.nat(4000), fc.constantFrom('', '', '.5', '.000001', ' '), oneOf('ms s m h d S H M'));
  const texts = fc.array(part, { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''));
  const schema = duration('1ms');
  return fuzz(400, mutated(texts, oneOf('ms d . e9 w -')), (text) => {
    const stored = unlessRefused(() => parse(schema, text));
    if (stored === undefined) return false;
    const millis = toMillis(stored);
    expect(Number.isInteger(millis) && millis >= 1 && millis <= 3660 * day).toBe(true);
    expect([toMillis(text), parse(schema, stored), toMillis(formatDuration(millis))]).toEqual([millis, stored, millis]);
    return true;
  });
});

test('an instant is stored in UTC on the day that it names, or is refused', () => {
  const written = joined(
    instants.map((millis) => new Date(millis).toISOString().slice(0, -1)),
    oneOf('Z z UTC +08:00 -0330 +14 +24:00'),
  );
  return fuzz(400, mutated(written, oneOf('T Z + 24 60 02-30 0000 9999')), (text) => {
    const stored = unlessRefused(() => parse(time, text));
    if (stored === undefined) return false;
    expect(stored).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
    expect(parse(time, stored)).toBe(stored);
    const [year = 0, month = 0, date = 0] = text.trim().split(/\D/).map(Number);
    expect(Math.abs(Date.parse(stored) - Date.UTC(year, month - 1, date, 12))).toBeLessThan(1.5 * day);
    return true;
  });
});

test("a feed's date is an instant or null", () => {
  const written = fc.oneof(
    instants.map((millis) => new Date(millis).toUTCString()),
    instants.map((millis) => new Date(millis).toISOString()),
    instants.map(String),
    fc.constantFrom(
      '2020年4月6日 星期一 下午3点5分',
      'Mon Apr 6 08:28:46 CST 2020',
      'April 6th, 2020 at 3:05 p.m.',
      '20200406T082846',
    ),
  );
  const tokens = oneOf('GMT+99 EST +0800 pm 24:00 :60 Feb 31 0000 ( ) 年 晚上 constructor Asia/Tokyo');
  return fuzz(600, fc.tuple(mutated(written, tokens), zones), ([text, zone]) => {
    const millis = readDate(text, zone);
    if (millis === null) return false;
    expect(new Date(millis).getTime()).toBe(millis);
    return true;
  });
});

test('a rate has windows that can be kept, or is refused', () => {
  const window = joined(
    fc.nat(1.1 * limits.startsPerWindow),
    fc.constantFrom('/', ' per ', '/10', '/0'),
    oneOf('s sec m minutes h day'),
  );
  const rates = fc.array(window, { minLength: 1, maxLength: 2 }).map(String);
  return fuzz(300, mutated(rates, oneOf('/ per ; ms 1e3 0')), (rate) => {
    if (!unlessRefused(() => parse(channelSchema, { name: 'c', type: 'file', rate }))) return false;
    for (const { limit, length } of rateWindows(rate)) {
      expect(Number.isInteger(limit) && limit >= 1 && limit <= limits.startsPerWindow).toBe(true);
      expect(length % 1000 === 0 && length >= 1000 && length <= day).toBe(true);
    }
    return true;
  });
});
