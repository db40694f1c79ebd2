import type { Change } from '../../schemas/belfry-file.js';
import type { Omission } from '../holidays/holidays.js';
import type { Merged } from '../holidays/merge.js';
import { align, remark, section } from './table.js';
import { count } from './text.js';

export interface ImportReport extends Omit<Merged, 'days'> {
  name: string;
  change: Change;
  dryRun: boolean;
  taken: { name: string; kind: 'daysOff' | 'workdays'; dates: number }[];
  omitted: { name: string; why: Omission; events: number }[];
}

/** `2020-2027, 2030`, of years that are in order. */
export function showYears(years: number[] | undefined): string {
  if (!years) return 'every year';
  const firsts = years.filter((year) => !years.includes(year - 1));
  const lasts = years.filter((year) => !years.includes(year + 1));
  return (
    firsts.map((first, index) => (first === lasts[index] ? first : `${first}-${lasts[index]}`)).join(', ') || 'no year'
  );
}

/** A line for each year. */
export function showDates(dates: string[]): string {
  const years = [...new Set(dates.map((date) => date.slice(0, 4)))];
  const datesIn = (year: string): string[] =>
    dates.filter((date) => date.startsWith(year)).map((date) => date.slice(5));
  return years.map((year) => `${year}  ${datesIn(year).join(' ')}`).join('\n');
}

export function importInWords({ name, change, dryRun, taken, omitted, added, completeYears }: ImportReport): string {
  const label = (text: string): ReturnType<typeof remark> => remark(text || '(no name)');
  const takenRows = taken.map((each) => [
    label(each.name),
    each.kind === 'daysOff' ? 'off' : 'worked',
    count(each.dates, 'day'),
  ]);
  const omittedRows = omitted.map((each) => [label(each.name), each.why, count(each.events, 'event')]);
  const amounts = `${count(added.daysOff.length, 'day')} off and ${count(added.workdays.length, 'working day')}`;
  return [
    section('Taken', align(takenRows)),
    omitted.length > 0 && section('Left out', align(omittedRows)),
    `The file is complete for ${showYears(completeYears)}.`,
    change === 'unchanged'
      ? `The calendar ${name} is unchanged.`
      : `${dryRun ? 'Would add' : 'Added'} ${amounts} to ${name}.`,
    dryRun && 'This was a dry run: nothing was changed.',
  ]
    .filter(Boolean)
    .join('\n');
}
