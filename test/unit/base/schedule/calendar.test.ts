import { assert, describe, expect, it } from 'vitest';
import { buildCalendar, type Calendar, type CalendarDays } from '../../../../shared/base/schedule/calendar.js';
import { createSchedule, upcoming } from '../../../../shared/base/schedule/schedule.js';
import { localDate } from '../../../../shared/base/schedule/zone.js';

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

  it('has 248 working days in 2027', () => {
    const days = dates('0 9 * * MON-FRI', china, '2027-01-01', 300).filter((date) => date < '2028');
    expect(days).toHaveLength(248);
    const atWeekends = days.filter((date) => new Date(date).getUTCDay() % 6 === 0);
    expect(atWeekends).toEqual(['2027-01-31', '2027-02-14', '2027-05-08', '2027-09-26', '2027-10-09']);
    const off = ['01-01', '02-05', '02-12', '04-05', '05-03', '05-05', '06-09', '09-15', '10-01', '10-07'];
    expect(off.filter((date) => days.includes(`2027-${date}`))).toEqual([]);
  });

  it('covers 2020 to 2027, and knows only the weekend beyond', () => {
    expect([2019, 2020, 2027, 2028].map(china.covers)).toEqual([false, true, true, false]);
    expect(['2028-10-02', '2028-10-07'].map(china.isWorkday)).toEqual([true, false]);
  });

  it("lies under the user's days", () => {
    const own = calendarOf('cn-workdays', { daysOff: ['2028-10-02', '2026-10-10'], workdays: ['2026-10-07'] });
    const days = ['2026-10-01', '2026-10-07', '2026-10-10', '2028-10-02'];
    expect(days.map(own.isWorkday)).toEqual([false, true, false, false]);
    expect(calendarOf('cn-workdays').isWorkday('2028-10-02')).toBe(true);
  });

  it("gains only the years that the user's days list as complete", () => {
    const daysOff = ['2028-01-03', '2028-05-01', '2028-10-02'];
    expect([2027, 2028].map(calendarOf('cn-workdays', { daysOff }).covers)).toEqual([true, false]);
    const complete = calendarOf('cn-workdays', { daysOff, years: [2028] });
    expect([2027, 2028, 2029].map(complete.covers)).toEqual([true, true, false]);
  });
});

describe("a user's calendar", () => {
  it.each(['office', 'constructor'])('named %s must be defined', (name) => {
    expect(buildCalendar(name, undefined)).toBeUndefined();
  });

  const full2027 = ['2027-01-01', '2027-05-01', '2027-12-24'];

  it.each<[string, Partial<CalendarDays>, number[]]>([
    ['only a weekend', {}, [2026, 2027, 2028, 2029]],
    ['years, whatever its dates', { daysOff: full2027, years: [2028, 2029] }, [2028, 2029]],
    ['years and no date', { years: [2027] }, [2027]],
    ['an empty list of years', { daysOff: full2027, years: [] }, []],
    ["a year's holidays", { daysOff: full2027 }, [2027]],
    ["the next New Year's Day too", { daysOff: [...full2027, '2028-01-01'] }, [2027]],
    ['one late date of the next year too', { daysOff: [...full2027, '2028-12-25'] }, [2027]],
    ["the next year's spring too", { daysOff: [...full2027, '2028-01-01', '2028-04-14', '2028-05-01'] }, [2027]],
    ['the rest of the year in which it was made', { daysOff: ['2026-11-26', '2026-12-25', ...full2027] }, [2026, 2027]],
    ['one date of the year before', { daysOff: ['2026-12-25', ...full2027] }, [2027]],
    ["the New Year's Eve before", { daysOff: ['2026-12-31', ...full2027] }, [2027]],
    [
      'a New Year holiday that starts early',
      { daysOff: ['2026-12-29', '2026-12-30', '2026-12-31', ...full2027] },
      [2027],
    ],
    ['only a New Year holiday', { daysOff: ['2026-12-31', '2027-01-01'] }, []],
    ['two New Year holidays', { daysOff: [...full2027, '2028-01-01', '2028-12-31', '2029-01-01'] }, [2027]],
    ['a year missing', { daysOff: [...full2027, '2029-01-01', '2029-12-24'] }, [2027, 2029]],
    ['only days that are worked', { workdays: ['2027-01-09', '2027-11-06'] }, [2027]],
    ['one date', { daysOff: ['2027-12-24'] }, []],
  ])('with %s', (_what, own, covered) => {
    expect([2026, 2027, 2028, 2029].filter(calendarOf('office', own).covers)).toEqual(covered);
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
