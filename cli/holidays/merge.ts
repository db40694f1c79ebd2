import { refusal } from '../../schemas/errors.js';
import { limits } from '../../schemas/limits.js';
import { buildCalendar, type CalendarDays, calendarDaysOf } from '../../shared/base/schedule/calendar.js';
import { isBuiltInCalendar } from '../../shared/core/jobs/calendars.js';
import { completeYears } from './complete-years.js';
import { type Entry, type Holidays, yearOf } from './holidays.js';

export interface MergeOptions {
  /** The years that the file completes, in place of those that it seems to. */
  years?: number[];
  /** The file wins where the calendar says the opposite of a date. */
  overwrite?: boolean;
}

export interface Merged {
  days: CalendarDays;
  added: Record<Entry['kind'], string[]>;
  /** Dates of which the calendar said the opposite. */
  conflicts: string[];
  completeYears: number[];
  /** Those in which the file has dates, and for which the calendar is still not complete. */
  incompleteYears: number[];
}

function kindsByDate(entries: Entry[]): Map<string, Entry['kind']> {
  const byDate = new Map<string, Entry>();
  for (const entry of entries) {
    for (const date of entry.dates) {
      const other = byDate.get(date);
      if (other && other.kind !== entry.kind) {
        const both = `${date} is both a day off and a working day ("${other.name}", "${entry.name}")`;
        throw refusal('invalid', '', `${both}; correct the file, or leave one out with --skip`);
      }
      // A calendar holds no date before 1970.
      if (yearOf(date) >= 1970) byDate.set(date, entry);
    }
  }
  return new Map([...byDate.keys()].sort().map((date) => [date, byDate.get(date)?.kind ?? 'daysOff']));
}

/** Adds a file's holidays to the user's `own` days of a calendar. It removes no date. */
export function mergeHolidays(
  name: string,
  own: CalendarDays | undefined,
  holidays: Holidays,
  { years, overwrite }: MergeOptions,
): Merged {
  const given = kindsByDate(holidays.entries);
  if (given.size === 0) {
    const reasons = [...new Set(holidays.omitted.map(({ why }) => why))].join(', ');
    throw refusal('invalid', '', `gives no day off and no working day${reasons && ` (left out: ${reasons})`}`);
  }
  const touched = new Set([...given.keys()].map(yearOf));
  const absent = years?.find((year) => !touched.has(year));
  if (absent) throw refusal('invalid', '', `has no dates in ${absent}; leave that year out of --years`);

  const lists = { daysOff: new Set(own?.daysOff), workdays: new Set(own?.workdays) };
  const added: Merged['added'] = { daysOff: [], workdays: [] };
  const conflicts: string[] = [];
  for (const [date, kind] of given) {
    const opposite = lists[kind === 'daysOff' ? 'workdays' : 'daysOff'];
    if (opposite.has(date)) conflicts.push(date);
    if (lists[kind].has(date) || (opposite.has(date) && !overwrite)) continue;
    opposite.delete(date);
    lists[kind].add(date);
    added[kind].push(date);
  }
  if (Math.max(lists.daysOff.size, lists.workdays.size) > limits.calendarDates) {
    throw refusal('too-large', '', `would give the calendar over ${limits.calendarDates} dates; import fewer years`);
  }

  const isBuiltIn = isBuiltInCalendar(name);
  const complete = years ?? completeYears(holidays, isBuiltIn).filter((year) => touched.has(year));
  // `years` is always written, so that the new dates imply no year. It keeps those that the old dates implied.
  const before = (isBuiltIn ? own?.years : buildCalendar(name, own)?.years) ?? [];
  const days = calendarDaysOf({
    weekend: own?.weekend,
    daysOff: [...lists.daysOff],
    workdays: [...lists.workdays],
    years: [...before, ...complete],
  });
  const calendar = buildCalendar(name, days);
  const incompleteYears = [...touched].filter((year) => !calendar?.covers(year));
  return { days, added, conflicts, completeYears: complete, incompleteYears };
}
