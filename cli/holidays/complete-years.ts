import { type Holidays, yearOf } from './holidays.js';

/** Dates from here on are often the start of the next year's New Year holiday. */
const NEW_YEAR = '12-29';

function monthOf(date: string | undefined): number {
  return Number(date?.slice(5, 7));
}

/**
 * The years for which a file seems to have every holiday. A feed may begin or end in the middle of a year, and nothing
 * in it says so. Where each year has make-up days, one without them is not published yet.
 */
export function completeYears({ entries, year: only }: Holidays, needsWorkdays: boolean): number[] {
  const off = entries.filter(({ kind }) => kind === 'daysOff');
  const byYear = new Map<number, string[]>();
  for (const date of off.flatMap(({ dates }) => dates).sort()) {
    if (date.slice(5) >= NEW_YEAR) continue;
    const dates = byYear.get(yearOf(date)) ?? [];
    dates.push(date);
    byYear.set(yearOf(date), dates);
  }
  const firstMonth = (year: number): number => monthOf(byYear.get(year)?.[0]);
  const lastMonth = (year: number): number => monthOf(byYear.get(year)?.at(-1));
  const isCutShort = (year: number): boolean =>
    (!byYear.has(year - 1) && firstMonth(year) > firstMonth(year + 1) + 1) ||
    (!byYear.has(year + 1) && lastMonth(year) < lastMonth(year - 1) - 1);

  // Rules go on for ever, but holidays such as Easter are listed one by one, and run out.
  const listed = [...new Set(off.flatMap(({ dates, recurs }) => (recurs ? [] : dates.map(yearOf))))];
  const hasListed = (year: number): boolean =>
    listed.length === 0 || (year >= Math.min(...listed) && year <= Math.max(...listed));
  const withWorkdays = new Set(entries.flatMap(({ kind, dates }) => (kind === 'workdays' ? dates.map(yearOf) : [])));

  return [...byYear.keys()]
    .filter((year) => (only ?? year) === year && firstMonth(year) <= 4 && lastMonth(year) >= 9)
    .filter((year) => !isCutShort(year) && hasListed(year) && (!needsWorkdays || withWorkdays.has(year)));
}
