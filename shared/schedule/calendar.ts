import { cnDaysOff, cnWorkdays } from './cn-workdays.js';
import { dayOfDate, weekdayOf } from './days.js';

/** Dates are YYYY-MM-DD. */
export interface CalendarDays {
  weekend: ('mon' | 'tue' | 'wed' | 'thu' | 'fri' | 'sat' | 'sun')[];
  daysOff: string[];
  workdays: string[];
}

export interface Calendar {
  name: string;
  isWorkday(date: string): boolean;
  /** Whether the year's holidays are known. A calendar that lists no date at all needs none. */
  covers(year: number): boolean;
  /** `isWorkday` by day number, which spares a search from formatting every date that it passes. */
  worksOn(day: number): boolean;
  /** Whether the day is listed under `workdays`. */
  worksExtraOn(day: number): boolean;
}

export const builtInCalendars: Record<string, CalendarDays> = {
  'cn-workdays': { weekend: ['sat', 'sun'], daysOff: cnDaysOff, workdays: cnWorkdays },
};

const weekdayNames: CalendarDays['weekend'] = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];

// A map, so that a calendar named `constructor` finds nothing.
const builtIn: Map<string, { days: CalendarDays; calendar: Calendar }> = new Map(
  Object.entries(builtInCalendars).map(([name, days]) => [name, { days, calendar: layered(name, days) }]),
);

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
  const years = new Set(layers.flatMap(yearsOf));
  const usualWeek = weekdayNames.map((weekday) => !top.weekend.includes(weekday));
  const worksOn = (day: number): boolean => listed.get(day) ?? usualWeek[weekdayOf(day)] === true;
  return {
    name,
    isWorkday: (date: string): boolean => worksOn(dayOfDate(date)),
    covers: (year: number): boolean => years.size === 0 || years.has(year),
    worksOn,
    worksExtraOn: (day: number): boolean => listed.get(day) === true,
  };
}

/** The December days of a New Year holiday, and the make-up day before them, say nothing about the old year. */
function yearsOf({ daysOff, workdays }: CalendarDays): number[] {
  const off = new Set(daysOff);
  return [...daysOff, ...workdays].map((date) => {
    const year = Number(date.slice(0, 4));
    return date.slice(5) >= '12-29' && off.has(`${year + 1}-01-01`) ? year + 1 : year;
  });
}
