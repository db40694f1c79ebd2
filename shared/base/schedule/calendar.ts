import { cnDaysOff, cnWorkdays, cnYears } from './cn-workdays.js';
import { dayOfDate, weekdayOf } from './days.js';

/** Dates are YYYY-MM-DD. */
export interface CalendarDays {
  weekend: ('mon' | 'tue' | 'wed' | 'thu' | 'fri' | 'sat' | 'sun')[];
  daysOff: string[];
  workdays: string[];
  /** Those for which the lists are complete. */
  years?: number[];
}

export interface Calendar {
  name: string;
  isWorkday(date: string): boolean;
  /** The years for which it is complete, in order. Undefined for one that never ends. */
  years: number[] | undefined;
  /** Whether all of the year's holidays are known. */
  covers(year: number): boolean;
  /** `isWorkday` by day number, which spares a search from formatting every date that it passes. */
  worksOn(day: number): boolean;
  /** Whether the day is listed under `workdays`. */
  worksExtraOn(day: number): boolean;
}

export const builtInCalendars: Record<string, CalendarDays> = {
  'cn-workdays': { weekend: ['sat', 'sun'], daysOff: cnDaysOff, workdays: cnWorkdays, years: cnYears },
};

const weekdayNames: CalendarDays['weekend'] = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];

// A map, so that a calendar named `constructor` finds nothing.
const builtIn: Map<string, { days: CalendarDays; calendar: Calendar }> = new Map(
  Object.entries(builtInCalendars).map(([name, days]) => [name, { days, calendar: layered(name, days) }]),
);

/** A definition with its defaults, and its lists in order. */
export function calendarDaysOf({
  weekend = ['sat', 'sun'],
  daysOff = [],
  workdays = [],
  years,
}: Partial<CalendarDays>): CalendarDays {
  return { weekend, daysOff: inOrder(daysOff), workdays: inOrder(workdays), ...(years && { years: inOrder(years) }) };
}

/** The user's `own` days, laid over the built-in calendar of that name if there is one. */
export function buildCalendar(name: string, own: CalendarDays | undefined): Calendar | undefined {
  const base = builtIn.get(name);
  return own ? layered(name, own, base?.days) : base?.calendar;
}

function layered(name: string, top: CalendarDays, base?: CalendarDays): Calendar {
  const layers = base ? [base, top] : [top];
  const listed = new Map<number, boolean>();
  for (const { daysOff, workdays } of layers) {
    for (const date of daysOff) listed.set(dayOfDate(date), false);
    for (const date of workdays) listed.set(dayOfDate(date), true);
  }
  const years = base ? inOrder([...(base.years ?? []), ...(top.years ?? [])]) : (top.years ?? impliedYears(top));
  const usualWeek = weekdayNames.map((weekday) => !top.weekend.includes(weekday));
  const worksOn = (day: number): boolean => listed.get(day) ?? usualWeek[weekdayOf(day)] === true;
  return {
    name,
    isWorkday: (date: string): boolean => worksOn(dayOfDate(date)),
    years,
    covers: (year: number): boolean => years?.includes(year) ?? true,
    worksOn,
    worksExtraOn: (day: number): boolean => listed.get(day) === true,
  };
}

/** Dates and years have a fixed width, so they sort as text. */
function inOrder<Item extends string | number>(items: Item[]): Item[] {
  return [...new Set(items)].sort();
}

/** The years that a calendar without `years` seems to complete. No single date makes one. */
function impliedYears({ daysOff, workdays }: CalendarDays): number[] | undefined {
  const listed = inOrder([...daysOff, ...workdays]);
  if (listed.length === 0) return undefined;
  // The last days of December belong to the next New Year's holiday.
  const dates = listed.filter((date) => date.slice(5) < '12-29');
  const yearOf = (date: string): number => Number(date.slice(0, 4));
  const inSecondHalf = (date: string): boolean => date.slice(5) >= '07';
  const begun = new Set(dates.filter((date) => !inSecondHalf(date)).map(yearOf));
  const [first, second] = dates.map(yearOf);
  // A calendar that was made late in a year has no need of that year's earlier dates.
  if (first !== undefined && first === second) begun.add(first);
  return inOrder(dates.filter(inSecondHalf).map(yearOf)).filter((year) => begun.has(year));
}
