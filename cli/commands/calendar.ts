import { type Command, InvalidArgumentError } from 'commander';
import type { ApplyResult } from '../../schemas/belfry-file.js';
import { calendarYears } from '../../schemas/calendar.js';
import { Refusal, refusal, within } from '../../schemas/errors.js';
import { calendarName, parse } from '../../schemas/fields.js';
import type { Page } from '../../schemas/messages.js';
import { buildCalendar, type CalendarDays, calendarDaysOf } from '../../shared/base/schedule/calendar.js';
import { type CommonOptions, checked, commaList, fileArgument, verb } from '../arguments.js';
import type { Holidays, Selection } from '../holidays/holidays.js';
import { mergeHolidays } from '../holidays/merge.js';
import { type ImportReport, importInWords, showDates, showYears } from '../output/calendar.js';
import { printPage } from '../output/page.js';
import { print, printWarnings } from '../output/print.js';
import { facts, section, table } from '../output/table.js';
import { connect, type Server } from '../server.js';

type Listed = CalendarDays & { name: string; builtIn: boolean };

interface ImportOptions extends CommonOptions, Selection {
  years?: string[];
  overwrite?: boolean;
  dryRun?: boolean;
}

/** A built-in calendar, the user's days of that name, or both in that order. */
async function layersOf(server: Server, name: string): Promise<Listed[]> {
  checked('name', calendarName, name);
  return (await server.get<Page<Listed>>('/calendars')).items.filter((calendar) => calendar.name === name);
}

function yearsInWords(calendar: Listed): string {
  return showYears(calendar.builtIn ? calendar.years : buildCalendar(calendar.name, calendar)?.years);
}

async function list(options: CommonOptions): Promise<void> {
  printPage(options, await connect(options).get<Page<Listed>>('/calendars'), 'calendars', (calendars) =>
    table(calendars, {
      NAME: ({ name }) => name,
      SOURCE: ({ builtIn }) => (builtIn ? 'built in' : 'yours'),
      WEEKEND: ({ weekend }) => weekend.join(',') || null,
      'DAYS OFF': ({ daysOff }) => daysOff.length,
      WORKDAYS: ({ workdays }) => workdays.length,
      'COMPLETE FOR': yearsInWords,
    }),
  );
}

async function show(name: string, options: CommonOptions): Promise<void> {
  const layers = await layersOf(connect(options), name);
  const top = layers.at(-1);
  if (!top) throw refusal('not-found', 'name', `there is no calendar "${name}"; see "belfry calendar list"`);
  const worked = new Map<string, boolean>();
  for (const { daysOff, workdays } of layers) {
    for (const date of daysOff) worked.set(date, false);
    for (const date of workdays) worked.set(date, true);
  }
  const dates = [...worked.keys()];
  const days = calendarDaysOf({
    weekend: top.weekend,
    daysOff: dates.filter((date) => !worked.get(date)),
    workdays: dates.filter((date) => worked.get(date)),
    years: layers[0]?.builtIn ? layers.flatMap(({ years = [] }) => years) : buildCalendar(name, top)?.years,
  });
  print(options, { name, ...days }, ({ weekend, daysOff, workdays, years }) =>
    [
      facts({ Name: name, Weekend: weekend.join(', ') || 'none', 'Complete for': showYears(years) }),
      ...(daysOff.length > 0 ? [section('Days off', showDates(daysOff))] : []),
      ...(workdays.length > 0 ? [section('Workdays', showDates(workdays))] : []),
    ].join('\n'),
  );
}

async function remove(name: string, options: CommonOptions): Promise<void> {
  const answer = await connect(options).request('DELETE', `/calendars/${checked('name', calendarName, name)}`, {});
  const isBuiltIn = buildCalendar(name, undefined) !== undefined;
  print(options, answer, () => (isBuiltIn ? `Deleted your days of ${name}.` : `Deleted the calendar ${name}.`));
}

/** Each name once, with its count. */
function summaryOf({ entries, omitted }: Holidays): Pick<ImportReport, 'taken' | 'omitted'> {
  const taken = new Map<string, ImportReport['taken'][number]>();
  for (const { name, kind, dates } of entries) {
    taken.set(kind + name, { name, kind, dates: (taken.get(kind + name)?.dates ?? 0) + dates.length });
  }
  const left = new Map<string, ImportReport['omitted'][number]>();
  for (const { name, why } of omitted)
    left.set(why + name, { name, why, events: (left.get(why + name)?.events ?? 0) + 1 });
  return { taken: [...taken.values()], omitted: [...left.values()] };
}

function warningsOf(
  { incompleteYears, conflicts, omitted }: ImportReport,
  { overwrite, region }: ImportOptions,
): string[] {
  const outcome = overwrite ? 'The file won.' : 'They were kept; to let the file win, add --overwrite.';
  return [
    incompleteYears.length > 0 &&
      `The file seems to have only some holidays of ${showYears(incompleteYears)}. If it has all of a year's, name the year with --years.`,
    conflicts.length > 0 &&
      `The calendar's own dates said the opposite of the file on ${conflicts.join(', ')}. ${outcome}`,
    !region && omitted.some(({ why }) => why === 'regional') && "To take one region's holidays too, add --region.",
  ].filter((warning) => typeof warning === 'string');
}

async function importFile(name: string, path: string, options: ImportOptions): Promise<void> {
  const { overwrite, dryRun = false } = options;
  const years =
    options.years && within('years', () => calendarDaysOf({ years: parse(calendarYears, options.years) }).years);
  const bytes = await fileArgument('file', path);
  const inFile = <Result>(read: () => Result): Result => {
    try {
      return read();
    } catch (error) {
      throw error instanceof Refusal ? new Error(`${path === '-' ? 'standard input' : path}: ${error.message}`) : error;
    }
  };
  // No other verb needs ical.js.
  const { readHolidays } = await import('../holidays/read-holidays.js');
  const holidays = inFile(() => readHolidays(bytes, options, new Date().getUTCFullYear()));

  const server = connect(options);
  const own = (await layersOf(server, name)).find(({ builtIn }) => !builtIn);
  const { days, ...merged } = inFile(() => mergeHolidays(name, own, holidays, { years, overwrite }));
  const request = { calendars: [{ name, ...days }], dryRun, actor: server.actor };
  const change = (await server.post<ApplyResult>('/apply', request)).calendars[0]?.change ?? 'unchanged';
  const report: ImportReport = { name, change, dryRun, ...merged, ...summaryOf(holidays) };
  print(options, report, importInWords);
  printWarnings(warningsOf(report, options));
}

function anotherText(text: string, earlier: string[] = []): string[] {
  if (!text.trim()) throw new InvalidArgumentError('It must not be empty.');
  return [...earlier, text];
}

export function registerCalendar(program: Command): void {
  const calendar = program.command('calendar').description('keep the calendars of working days');
  verb(calendar, 'list', 'list them, with the years for which each is complete').action(list);
  verb(calendar, 'show <name>', 'show the dates of one').action(show);
  verb(
    calendar,
    'import <name> <file>',
    "add the holidays of an iCalendar file or of holiday-cn's JSON; - is standard input",
  )
    .option('--dry-run', 'show what would be added, and change nothing')
    .option('--skip <text>', 'leave out the events whose names hold this text; may be repeated', anotherText)
    .option('--region <name>', "also take this region's holidays from one of Google's feeds")
    .option('--years <list>', 'the years for which the file is complete (default: judged by its dates)', commaList)
    .option('--overwrite', 'let the file win where the calendar says the opposite of a date')
    .action(importFile);
  verb(calendar, 'delete <name>', 'delete one that no job uses, or your days of a built-in one').action(remove);
}
