// A day is a count of days since 1970-01-01. A wall time is what a clock shows, in milliseconds, as if it were in UTC.

export const SECOND: number = 1000;
export const DAY: number = 86_400 * SECOND;

export function dayOf(wallTime: number): number {
  return Math.floor(wallTime / DAY);
}

export function dayOfDate(date: string): number {
  return dayOf(Date.parse(`${date}T00:00:00Z`));
}

export function dateOfDay(day: number): string {
  return new Date(day * DAY).toISOString().slice(0, 10);
}

/** 0 is Sunday. */
export function weekdayOf(day: number): number {
  return (((day + 4) % 7) + 7) % 7;
}

/** Monday-based weeks, numbered without a break at New Year: ISO numbers put two odd weeks in a row. */
export function weekOf(day: number): number {
  return Math.floor((day + 3) / 7);
}
