import ICAL from 'ical.js';
import { refusal } from '../../schemas/errors.js';
import { limits } from '../../schemas/limits.js';
import { DAY, dateOfDay, dayOf, dayOfDate, SECOND } from '../../shared/base/schedule/days.js';

// Events are expanded as dates, never as instants: a holiday is the same date in whatever zone it was exported.

type Event = InstanceType<typeof ICAL.Component>;

/** An RRULE as ical.js parses it, by the lower-case names of its parts. */
type Rule = Record<string, unknown>;

/** Days, both inclusive. */
export interface DayRange {
  first: number;
  last: number;
}

const HOUR = 3600 * SECOND;

/** As the file has them: ical.js would turn 30 February into 2 March. */
function valuesOf(event: Event, property: string): unknown[] {
  return event.getAllProperties(property).flatMap((each) => each.toJSON().slice(3));
}

function readTime(value: unknown, property: string): { wall: number; isUtc: boolean } {
  // A date without VALUE=DATE comes with an empty time, and a period as a pair.
  const text = String(Array.isArray(value) ? value[0] : value).replace(/T::$/, '');
  const [, date = '', clock = '00:00:00', utc] = /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d:\d\d)(Z)?)?$/.exec(text) ?? [];
  const wall = Date.parse(`${date}T${clock}Z`);
  if (Number.isNaN(wall) || dateOfDay(dayOf(wall)) !== date) {
    throw refusal('invalid', '', `its ${property.toUpperCase()} is not a real date; write it as 20270131`);
  }
  return { wall, isUtc: utc !== undefined };
}

/** A time in UTC stands for a midnight in some zone, from 10 hours behind to 13 ahead. */
function readDay(value: unknown, property: string): number {
  const { wall, isUtc } = readTime(value, property);
  return dayOf(isUtc ? wall + 13.5 * HOUR : wall);
}

function daysIn(event: Event, property: string): number[] {
  return valuesOf(event, property).map((value) => readDay(value, property));
}

/** How many whole days each occurrence takes: 0 for an event with times of day. */
export function lengthInDays(event: Event): number {
  const [start] = valuesOf(event, 'dtstart');
  if (start === undefined) throw refusal('invalid', '', 'it has no DTSTART; give it one, or remove it');
  const from = readTime(start, 'dtstart').wall;
  const [end] = valuesOf(event, 'dtend');
  const [duration = 'P1D'] = valuesOf(event, 'duration');
  const length = end
    ? readTime(end, 'dtend').wall - from
    : ICAL.Duration.fromString(String(duration)).toSeconds() * SECOND;
  if (length < 0) throw refusal('invalid', '', 'it ends before it starts; correct its DTEND');
  // Many feeds end a single day on that same day, or at 23:59.
  const days = Math.max(1, Math.round(length / DAY));
  if (days > limits.holidayDays) throw refusal('too-large', '', `it lasts over ${limits.holidayDays} days; shorten it`);
  const isAllDay = /^true$/i.test(String(valuesOf(event, 'x-microsoft-cdo-alldayevent')[0]));
  return isAllDay || (from % DAY === 0 && (length === 0 || Math.abs(days * DAY - length) <= HOUR)) ? days : 0;
}

export function recurs(event: Event): boolean {
  return event.hasProperty('rrule');
}

/** The occurrence of its series that this event stands in for. */
export function replacedDay(event: Event): number | undefined {
  if (event.getFirstProperty('recurrence-id')?.getParameter('range')) throw unsupported('RANGE');
  return daysIn(event, 'recurrence-id')[0];
}

function unsupported(part: string): Error {
  return refusal('invalid', '', `Belfry cannot follow its ${part}; export a file that lists each date`);
}

function lastDayOf(until: unknown): number {
  const { wall, isUtc } = readTime(until, 'until');
  // Google ends a rule one second before a midnight.
  return readDay(until, 'until') - (isUtc && wall % (60 * SECOND) === 59 * SECOND ? 1 : 0);
}

/** Refuses the rules that ical.js ignores or follows wrongly. */
function checkRule({ freq, rscale, byweekno, byday, bysetpos, bymonth, bymonthday }: Rule): void {
  if (rscale && !/^gregorian$/i.test(String(rscale))) throw unsupported(`RSCALE=${rscale}`);
  if (!/^(?:YEAR|MONTH|WEEK|DAI)LY$/.test(String(freq))) throw unsupported(`FREQ=${freq ?? ''}`);
  if (byweekno) throw unsupported('BYWEEKNO');
  if (/\d\d/.test(String(byday))) throw unsupported(`BYDAY=${byday}`);
  const isWithinMonth = freq === 'MONTHLY' || (freq === 'YEARLY' && typeof bymonth === 'number');
  if (bysetpos && !(isWithinMonth && byday && !bymonthday)) throw unsupported('BYSETPOS');
}

function* daysOfRule(given: Rule, start: number, { first, last }: DayRange): Generator<number> {
  checkRule(given);
  const { until, count, bymonth, byhour: _hour, byminute: _minute, bysecond: _second, ...rule } = given;
  const end = Math.min(last, until ? lastDayOf(until) : Infinity);
  const from = ICAL.Time.fromDateString(dateOfDay(start));
  const isYearly = rule.freq === 'YEARLY';
  const iterator = ICAL.Recur.fromData(isYearly && bymonth ? ({ ...rule, bymonth } as Rule) : rule).iterator(from);
  // ical.js misses months of a BYMONTH that only filters, and moves a yearly 29 February into March.
  const months = bymonth ? [bymonth].flat() : undefined;
  const keepsDate = isYearly && !rule.byday && !rule.bymonthday && !rule.byyearday;
  let left = Number(count ?? Infinity);
  for (let next = iterator.next(); next && left > 0; next = iterator.next()) {
    const day = dayOfDate(next.toString());
    if (!(day <= end)) return;
    if ((months && !months.includes(next.month)) || (keepsDate && next.day !== from.day)) continue;
    left--;
    if (day >= first) yield day;
  }
}

/** The first day of each occurrence. A rule is followed only within `range`. */
export function startDays(event: Event, range: DayRange): number[] {
  if (event.hasProperty('exrule')) throw unsupported('EXRULE');
  const [start = 0] = daysIn(event, 'dtstart');
  const byRule = valuesOf(event, 'rrule').flatMap((rule) => [...daysOfRule(rule as Rule, start, range)]);
  const excluded = new Set(daysIn(event, 'exdate'));
  const days = new Set([...(recurs(event) ? byRule : [start]), ...daysIn(event, 'rdate')]);
  return [...days].filter((day) => !excluded.has(day));
}
