import { assert, describe, expect, it } from 'vitest';
import { buildCalendar, type Calendar, type CalendarDays } from '../../../shared/schedule/calendar.js';
import { createSchedule, upcoming } from '../../../shared/schedule/schedule.js';
import { localDate } from '../../../shared/schedule/zone.js';

const timezone = 'Asia/Shanghai';

function calendarOf(name: string, own?: Partial<CalendarDays>): Calendar {
  const calendar = buildCalendar(name, own && { weekend: ['sat', 'sun'], daysOff: [], workdays: [], ...own });
  assert(calendar);
  return calendar;
}

function dates(expression: string, calendar: Calendar, from: string, count: number): string[] {
  const schedule = createSchedule({ rule: { kind: 'cron', expression, dialect: 'unix', timezone, calendar } });
  return upcoming(schedule, Date.parse(`${from}T00:00+08:00`), count).map((slot) => localDate(slot, timezone));
}

describe('cn-workdays', () => {
  const china = calendarOf('cn-workdays');

  it.each(['0 9 * * *', '0 9 * * MON-FRI', '0 1 * * 1,2,3,4,5'])('moves "%s" round National Day', (expression) => {
    expect(dates(expression, china, '2026-09-30', 5)).toEqual([
      '2026-09-30',
      '2026-10-08',
      '2026-10-09',
      '2026-10-10',
      '2026-10-12',
    ]);
  });

  it('adds make-up days to no other cron', () => {
    expect(dates('0 9 * * MON-THU', china, '2026-10-09', 1)).toEqual(['2026-10-12']);
    expect(dates('0 9 */3 * MON-FRI', china, '2026-10-09', 1)).toEqual(['2026-10-13']);
    expect(dates('0 9 * NOV MON-FRI', china, '2026-10-09', 1)).toEqual(['2026-11-02']);
  });

  it('covers 2020 to 2026, and knows only the weekend beyond', () => {
    expect([2019, 2020, 2026, 2027].map(china.covers)).toEqual([false, true, true, false]);
    expect(['2027-10-01', '2027-10-02'].map(china.isWorkday)).toEqual([true, false]);
  });

  it("lies under the user's days", () => {
    const own = calendarOf('cn-workdays', { daysOff: ['2027-10-01', '2026-10-10'], workdays: ['2026-10-07'] });
    expect([2026, 2027].map(own.covers)).toEqual([true, true]);
    const days = ['2026-10-01', '2026-10-07', '2026-10-10', '2027-10-01'];
    expect(days.map(own.isWorkday)).toEqual([false, true, false, false]);
    expect(calendarOf('cn-workdays').covers(2027)).toBe(false);
  });

  it('does not take the start of a New Year holiday for the old year', () => {
    const own = calendarOf('cn-workdays', { daysOff: ['2028-12-30', '2028-12-31', '2029-01-01'] });
    expect([2028, 2029].map(own.covers)).toEqual([false, true]);
  });
});

describe("a user's calendar", () => {
  it.each(['office', 'constructor'])('named %s must be defined', (name) => {
    expect(buildCalendar(name, undefined)).toBeUndefined();
  });

  it('covers every year when it lists no date', () => {
    expect(calendarOf('office', {}).covers(2040)).toBe(true);
    expect([2026, 2027].map(calendarOf('office', { daysOff: ['2026-12-31'] }).covers)).toEqual([true, false]);
  });

  it('may have another weekend, which adds no day to Monday to Friday', () => {
    const gulf = calendarOf('gulf', { weekend: ['fri', 'sat'] });
    expect(dates('0 9 * * *', gulf, '2027-01-01', 1)).toEqual(['2027-01-03']);
    expect(dates('0 9 * * 1-5', gulf, '2027-01-01', 1)).toEqual(['2027-01-04']);
  });

  it('may leave nothing to run', () => {
    expect(dates('* * * * SUN', calendarOf('office', {}), '2027-01-01', 1)).toEqual([]);
  });
});
