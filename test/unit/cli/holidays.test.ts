import { describe, expect, it } from 'vitest';
import type { Selection } from '../../../cli/holidays/holidays.js';
import { type MergeOptions, mergeHolidays } from '../../../cli/holidays/merge.js';
import { readHolidays } from '../../../cli/holidays/read-holidays.js';
import { type CalendarDays, calendarDaysOf } from '../../../shared/base/schedule/calendar.js';
import { allDay, holidayCn, icalendar } from '../../support/holidays.js';

type Options = Selection & MergeOptions & { name?: string; own?: Partial<CalendarDays> };

function imported(file: string | Buffer, { name = 'office', own, ...options }: Options = {}) {
  const holidays = readHolidays(Buffer.from(file), options, 2027);
  const merged = mergeHolidays(name, own && calendarDaysOf(own), holidays, options);
  return { ...merged, ...merged.days, omitted: holidays.omitted.map(({ name, why }) => `${name}: ${why}`) };
}

const daysOffIn = (...events: string[]) => imported(icalendar(...events)).daysOff;
const off = ['2028-12-30', '2028-12-31', '2029-01-01', '2029-10-01', '2029-10-02'];
const worked = ['2029-09-30'];
const china = { daysOff: off, workdays: worked, years: [2029] };
const chinaFeed = icalendar(
  allDay('元旦假期', '20281230-20290102'),
  allDay('上班(补国庆节假期)', '20290930-20291001'),
  allDay('国庆节假期', '20291001-20291003'),
);

describe("China's files", () => {
  const [rest, work] = ['X-APPLE-SPECIAL-DAY:WORK-HOLIDAY', 'X-APPLE-SPECIAL-DAY:ALTERNATE-WORKDAY'];

  it.each([
    ["holiday-cn's JSON", holidayCn(2029, off, worked)],
    ["holiday-cn's feed", chinaFeed],
    [
      "chinese-days' feed",
      icalendar(
        allDay('元旦(休)', '20281230-20290102', rest),
        allDay('国庆节(班)', '20290930-20291001', work),
        allDay('国庆节(休)', '20291001-20291003', rest),
      ),
    ],
    [
      "Apple's feed",
      icalendar(
        allDay('元旦（休）', '20281230-20290102', rest),
        allDay('国庆节（班）', '20290930', work),
        allDay('国庆节（休）', '20291001-20291003', rest),
        allDay('秋分', '20290923'),
        allDay('元旦', '20290101', 'RRULE:FREQ=YEARLY;COUNT=6'),
        allDay('国庆节', '20291001', 'RRULE:FREQ=YEARLY;COUNT=6'),
      ),
    ],
    [
      'a feed that has lost the property, and gives office hours',
      icalendar(
        allDay('元旦（休）', '20281230-20290102'),
        'SUMMARY:国庆节 补班|DTSTART:20290930T090000|DTEND:20290930T180000',
        allDay('国庆节（休）', '20291001-20291003'),
        allDay('秋分', '20290923'),
      ),
    ],
  ])('%s gives days off, make-up days and one year', (_what, file) => {
    expect(imported(file, { name: 'cn-workdays' })).toMatchObject(china);
  });

  it('refuses a year that is not published', () => {
    expect(() => imported(holidayCn(2028, []))).toThrow('2028 is not published yet');
    expect(() => imported(icalendar())).toThrow('not published yet');
  });

  it('completes no year of cn-workdays without its make-up days', () => {
    expect(imported(holidayCn(2029, off), { name: 'cn-workdays' })).toMatchObject({ years: [] });
  });

  it('is read with a byte order mark, as UTF-16, and folded inside a character', () => {
    const bytes = Buffer.from(chinaFeed);
    const middle = bytes.indexOf('上班') + 1;
    const folded = Buffer.concat([bytes.subarray(0, middle), Buffer.from('\r\n '), bytes.subarray(middle)]);
    for (const file of [`\uFEFF${chinaFeed}`, Buffer.from(`\uFEFF${chinaFeed}`, 'utf16le'), folded])
      expect(imported(file)).toMatchObject(china);
  });

  it.each(['\n', '\r', ' \t\r\n'])('is read with lines that end in %j', (ending) => {
    expect(imported(chinaFeed.replaceAll('\r\n', ending))).toMatchObject(china);
  });

  it('is refused as GBK, in which a make-up day would pass for a holiday', () => {
    const file = Buffer.from(icalendar(allDay('\xc9\xcf\xb0\xe0', '20290930')), 'latin1');
    expect(() => imported(file)).toThrow('save it as UTF-8');
  });
});

describe("Google's feeds", () => {
  const feed = icalendar(
    allDay("New Year's Day", '20270101-20270102', 'DESCRIPTION:Public holiday'),
    allDay('Carnival', '20270209-20270210', 'DESCRIPTION:Observance\\nTo hide observances\\, go to Settings'),
    allDay(
      '妇女节',
      '20270308-20270309',
      'DESCRIPTION:节假日\\n如需隐藏节假日，请前往 Google 日历的“设置”> 中国节假日',
    ),
    allDay('Reformation Day (regional holiday)', '20271031', 'DESCRIPTION:Public holiday in Bremen\\, Lower Saxony'),
    allDay('Repentance Day (regional holiday)', '20271117', 'DESCRIPTION:Public holiday in Saxony'),
    allDay('Christmas Eve', '20271224', 'DESCRIPTION:Public holiday\\nThis is a half-day holiday.'),
    allDay('Special Non-Working Day', '20271227', 'DESCRIPTION:Public holiday'),
  );

  it('give their public holidays, and say what is left out', () => {
    expect(imported(feed)).toMatchObject({
      daysOff: ['2027-01-01', '2027-12-27'],
      years: [2027],
      omitted: [
        'Carnival: not a day off',
        '妇女节: not a day off',
        'Reformation Day (regional holiday): regional',
        'Repentance Day (regional holiday): regional',
        'Christmas Eve: not a whole day',
      ],
    });
  });

  it("give one region's holidays, less those that are skipped", () => {
    expect(imported(feed, { region: 'saxony', skip: ['new year'] }).daysOff).toEqual(['2027-11-17', '2027-12-27']);
  });
});

describe('an event', () => {
  const outlook = 'X-MICROSOFT-CDO-ALLDAYEVENT:TRUE';

  it.each([
    'DTSTART;VALUE=DATE:20270705|DTEND;VALUE=DATE:20270705',
    'DTSTART:20270705|DTEND:20270706',
    'DTSTART;VALUE=DATE:20270705|DURATION:P1D',
    'DTSTART:20270705T000000|DTEND:20270705T235959',
    `DTSTART;TZID="China Standard Time":20270705T000000|DTEND;TZID="China Standard Time":20270706T000000|${outlook}`,
    `DTSTART:20270704T160000Z|DTEND:20270705T160000Z|${outlook}`,
    `DTSTART:20270705T070000Z|DTEND:20270706T070000Z|${outlook}`,
  ])('is one day as %s', (event) => {
    expect(daysOffIn(event)).toEqual(['2027-07-05']);
  });

  it('is left out when it is cancelled or has times of day', () => {
    const meeting = 'SUMMARY:Meeting|DTSTART:20270705T090000Z|DTEND:20270705T100000Z';
    const file = icalendar(allDay('a', '20270101'), meeting, allDay('Outing', '20270706', 'STATUS:CANCELLED'));
    expect(imported(file)).toMatchObject({
      daysOff: ['2027-01-01'],
      omitted: ['Meeting: not a whole day', 'Outing: cancelled'],
    });
  });

  it.each([
    ['20001123', 'FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;UNTIL=20281231', '2026-11-26 2027-11-25 2028-11-23'],
    ['20270531', 'FREQ=YEARLY;COUNT=2;BYDAY=MO;BYMONTH=5;BYSETPOS=-1', '2027-05-31 2028-05-29'],
    ['20271225', 'FREQ=YEARLY;UNTIL=20281224T160000Z', '2027-12-25 2028-12-25'],
    ['20271225', 'FREQ=YEARLY;UNTIL=20281224T235959Z', '2027-12-25'],
    ['20280229', 'FREQ=YEARLY;COUNT=2', '2028-02-29 2032-02-29'],
    ['20270101', 'FREQ=MONTHLY;BYMONTH=3,9;BYDAY=1MO;COUNT=2', '2027-03-01 2027-09-06'],
    ['20270101-20270103', 'FREQ=WEEKLY;INTERVAL=2;COUNT=2', '2027-01-01 2027-01-02 2027-01-15 2027-01-16'],
  ])('from %s follows %s', (days, rule, dates) => {
    expect(daysOffIn(allDay('a', days, `RRULE:${rule}`)).join(' ')).toBe(dates);
  });

  it('has its occurrences added, dropped, moved and cancelled', () => {
    const changes = ['EXDATE;VALUE=DATE:20280704,20290704', 'RDATE;VALUE=DATE:20280703'];
    expect(
      daysOffIn(
        allDay('a', '20260704', 'UID:1', 'RRULE:FREQ=YEARLY;COUNT=5', ...changes),
        allDay('a', '20270705', 'UID:1', 'RECURRENCE-ID;TZID=Eastern Standard Time:20270704T000000'),
        allDay('a', '20300704', 'UID:1', 'RECURRENCE-ID;VALUE=DATE:20300704', 'STATUS:CANCELLED'),
      ),
    ).toEqual(['2026-07-04', '2027-07-05', '2028-07-03']);
  });

  it.each([
    [allDay('Fair', '20270230'), 'its DTSTART is not a real date'],
    [allDay('Fair', '20270205-20270201'), 'it ends before it starts'],
    ['SUMMARY:Fair', 'it has no DTSTART'],
    [allDay('Fair', '20270206', 'RRULE:RSCALE=CHINESE;FREQ=YEARLY'), 'Belfry cannot follow its RSCALE=CHINESE'],
    [allDay('Fair', '20270517', 'RRULE:FREQ=YEARLY;BYWEEKNO=20;BYDAY=MO'), 'Belfry cannot follow its BYWEEKNO'],
    [allDay('Fair', '20270517', 'RRULE:FREQ=YEARLY;BYDAY=20MO'), 'Belfry cannot follow its BYDAY=20MO'],
    [
      allDay('Fair', '20270503', 'RRULE:FREQ=YEARLY;BYDAY=MO;BYMONTH=5,6;BYSETPOS=1'),
      'Belfry cannot follow its BYSETPOS',
    ],
  ])('is refused by name: %s', (event, message) => {
    expect(() => daysOffIn(event)).toThrow(`the event "Fair": ${message}`);
  });
});

describe('the complete years', () => {
  const yearsOf = (...events: string[]) => imported(icalendar(...events)).years;
  const on = (dates: string) => dates.split(' ').map((date) => allDay('a', date));
  const rules = ['20000101', '20001225'].map((date) => allDay('a', date, 'RRULE:FREQ=YEARLY'));

  it.each([
    ['20270101', []],
    ['20270101 20270501 20270704', []],
    ['20270101 20271231', []],
    ['20261225 20270101 20271225 20280101', [2027]],
    ['20260403 20261225 20270101 20271225 20280101 20280904', [2027]],
    ['20270101 20271225 20290101 20291225', [2027, 2029]],
  ])('of %s are %j', (dates, years) => {
    expect(yearsOf(...on(dates))).toEqual(years);
  });

  it('of rules end where the holidays that are listed one by one do', () => {
    expect(yearsOf(...rules)).toHaveLength(12);
    expect(yearsOf(...rules, ...on('20270326 20280414'))).toEqual([2027, 2028]);
  });

  it('may be named, if the file has dates in them', () => {
    const file = icalendar(...on('20270101'));
    expect(imported(file)).toMatchObject({ years: [], incompleteYears: [2027] });
    expect(imported(file, { years: [2027] })).toMatchObject({ years: [2027], incompleteYears: [] });
    expect(() => imported(file, { years: [2028] })).toThrow('has no dates in 2028');
  });
});

describe('the calendar that is there', () => {
  it('keeps its weekend, its dates and the years that they implied', () => {
    const own: Partial<CalendarDays> = { weekend: ['fri'], daysOff: ['2027-01-01', '2027-12-24'] };
    expect(imported(chinaFeed, { own })).toMatchObject({
      weekend: ['fri'],
      daysOff: ['2027-01-01', '2027-12-24', ...off],
      years: [2027, 2029],
    });
  });

  it('keeps its own word on a date, unless it is overwritten', () => {
    const own = { daysOff: worked };
    expect(imported(chinaFeed, { own })).toMatchObject({ workdays: [], conflicts: worked });
    expect(imported(chinaFeed, { own, overwrite: true })).toMatchObject({ ...china, conflicts: worked });
  });
});

it.each([
  ['', 'is empty'],
  ['<!doctype html>', 'download the raw file'],
  ['{"holidays":{}}', "not one of holiday-cn's files"],
  ['{"year":2027,"days":[{"date":"2027-01-01"}]}', 'days.0.isOffDay'],
  [chinaFeed.slice(0, 200), 'is not valid iCalendar'],
  [icalendar(allDay('a(休)', '20270101'), allDay('b(班)', '20270101')), '2027-01-01 is both'],
  [icalendar(allDay('a', '20270101', 'STATUS:CANCELLED')), 'gives no day off and no working day (left out: cancelled)'],
])('a file is refused with the cause: %#', (file, message) => {
  expect(() => imported(file)).toThrow(message);
});
