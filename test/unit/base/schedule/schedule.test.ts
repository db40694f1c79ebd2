import { describe, expect, it } from 'vitest';
import { buildCalendar } from '../../../../shared/base/schedule/calendar.js';
import type { Dialect } from '../../../../shared/base/schedule/cron/fields.js';
import { createSchedule, lastSlotUpTo, type Schedule, upcoming } from '../../../../shared/base/schedule/schedule.js';
import { localDate } from '../../../../shared/base/schedule/zone.js';

const at = Date.parse;
const timezone = 'America/New_York';

describe.each<Dialect>(['unix', 'spring', 'quartz'])('clock changes in %s', (dialect) => {
  const spring = { startAt: at('2027-03-14T00:00-05:00'), endAt: at('2027-03-14T23:59-04:00') };
  const autumn = { startAt: at('2027-11-07T00:00-04:00'), endAt: at('2027-11-07T23:59-05:00') };

  function slots(minuteAndHour: string, day: typeof spring): number[] {
    const expression = dialect === 'unix' ? `${minuteAndHour} * * *` : `0 ${minuteAndHour} * * ?`;
    return upcoming(createSchedule({ rule: { kind: 'cron', expression, dialect, timezone }, ...day }), 0, 2000);
  }

  it('run a skipped time once, when the gap ends', () => {
    expect(slots('15,30 2', spring)).toEqual([at('2027-03-14T03:00-04:00')]);
    expect(slots('0 2,3', spring)).toEqual([at('2027-03-14T03:00-04:00')]);
  });

  it('run a repeated time on the first pass', () => {
    expect(slots('30 1', autumn)).toEqual([at('2027-11-07T01:30-04:00')]);
  });

  it('keep a wildcard in real time', () => {
    expect(slots('* *', autumn)).toHaveLength(1500);
    expect(slots('* *', spring)).toHaveLength(1380);
  });

  it('keep an open step in real time, and a closed one fixed', () => {
    const open = dialect === 'unix' ? '*/30' : '0/30';
    expect(slots(`${open} 1`, autumn)).toHaveLength(4);
    expect(slots(`${open} 2`, spring)).toHaveLength(0);
    expect(slots('0-59/30 1', autumn)).toHaveLength(2);
  });
});

describe('weekInterval', () => {
  function everyOtherWeek(expression: string, start: string, calendarName = ''): string[] {
    const calendar = buildCalendar(calendarName, undefined);
    const schedule = createSchedule({
      rule: { kind: 'cron', expression, dialect: 'unix', timezone, weekInterval: 2, calendar },
      startAt: at(start),
    });
    return upcoming(schedule, 0, 3).map((slot) => localDate(slot, timezone));
  }

  it('keeps its pace after a year of 53 weeks', () => {
    expect(everyOtherWeek('0 9 * * MON', '2026-12-14T14:00Z')).toEqual(['2026-12-14', '2026-12-28', '2027-01-11']);
  });

  it('counts from the first match, not from the week of startAt', () => {
    expect(everyOtherWeek('0 9 * * MON', '2026-12-15T00:00Z')).toEqual(['2026-12-21', '2027-01-04', '2027-01-18']);
  });

  it('ends a week on the local Sunday night, across clock changes', () => {
    expect(everyOtherWeek('0 0 * * MON', '2027-03-07T00:00Z')).toEqual(['2027-03-08', '2027-03-22', '2027-04-05']);
    expect(everyOtherWeek('59 23 * * 0,1', '2027-10-31T12:00Z')).toEqual(['2027-10-31', '2027-11-08', '2027-11-14']);
  });

  it('is not shifted by a holiday on the first match', () => {
    const dates = everyOtherWeek('0 9 * * THU', '2026-09-30T00:00Z', 'cn-workdays');
    expect(dates).toEqual(['2026-10-15', '2026-10-29', '2026-11-12']);
  });

  it('gives nothing when nothing is left', () => {
    expect(everyOtherWeek('0 9 30 2 *', '2027-01-01T00:00Z')).toEqual([]);
    expect(everyOtherWeek('0 9 * * SUN', '2028-01-01T00:00Z', 'cn-workdays')).toEqual([]);
  });
});

describe('every and at', () => {
  const rule = { kind: 'every', period: 300, anchor: 1000 } as const;

  it('every fires from its anchor on', () => {
    expect(upcoming(createSchedule({ rule }), 0, 3)).toEqual([1000, 1300, 1600]);
  });

  it('startAt and endAt are inclusive', () => {
    expect(upcoming(createSchedule({ rule, startAt: 1300, endAt: 1900 }), 0, 9)).toEqual([1300, 1600, 1900]);
    expect(upcoming(createSchedule({ rule, startAt: 1301, endAt: 1899 }), 0, 9)).toEqual([1600]);
  });

  it('at fires once', () => {
    expect(upcoming(createSchedule({ rule: { kind: 'at', time: 5 } }), 4, 9)).toEqual([5]);
  });
});

it('lastSlotUpTo crosses a month of seconds in a few dozen steps', () => {
  const schedule = createSchedule({ rule: { kind: 'cron', expression: '* * * * * *', dialect: 'spring', timezone } });
  let steps = 0;
  const counted: Schedule = {
    next(after) {
      steps++;
      return schedule.next(after);
    },
  };
  expect(lastSlotUpTo(counted, at('2027-03-01T00:00Z'), at('2027-04-01T00:00:00.500Z'))).toBe(at('2027-04-01T00:00Z'));
  expect(steps).toBeLessThan(40);
});
