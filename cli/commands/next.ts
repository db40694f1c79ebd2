import type { Command } from 'commander';
import { refusal } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { previewRequestSchema } from '../../schemas/trigger.js';
import { buildCalendar, builtInCalendars, type Calendar, calendarDaysOf } from '../../shared/base/schedule/calendar.js';
import { canonicalZone } from '../../shared/base/schedule/zone.js';
import { calendarWarning } from '../../shared/core/jobs/describe-trigger.js';
import { previewSchedule } from '../../shared/core/jobs/preview.js';
import { readEnvironment } from '../../shared/platform/runtime/settings.js';
import { positiveNumber } from '../arguments.js';
import { readBelfryFile } from '../belfry-file.js';
import { scheduleInWords } from '../output/job.js';
import { type OutputOptions, print, printWarnings } from '../output/print.js';
import { withClockOptions } from './trigger-options.js';

interface NextOptions extends OutputOptions {
  after?: string;
  count?: number;
  file?: string;
}

function findCalendar(name: string, path: string | undefined): Calendar {
  const defined = (path && readBelfryFile(path, process.env).file.calendars) || [];
  const own = defined.find((calendar) => calendar.name === name);
  const calendar = buildCalendar(name, own && calendarDaysOf(own));
  if (calendar) return calendar;
  const known = [...Object.keys(builtInCalendars), ...defined.map((other) => other.name)].join(', ');
  throw refusal(
    'not-found',
    'calendar',
    `there is no calendar "${name}"; use ${known}, or name a belfry file that has it with --file`,
  );
}

function next(cron: string, { json, after, count, file, ...fields }: NextOptions): void {
  const request = parse(previewRequestSchema, { trigger: { cron, ...fields }, after, count });
  const { calendar: name, timezone = readEnvironment(process.env).BELFRY_TIMEZONE } = request.trigger;
  const calendar = name === undefined ? undefined : findCalendar(name, file);
  const preview = previewSchedule(request, { now: Date.now(), timezone, calendar });
  const zone = canonicalZone(timezone ?? 'UTC');
  print({ json }, preview, () => scheduleInWords(preview.description, preview.next, zone));
  printWarnings(preview.warnings);
  if (!file && calendarWarning({ timezone: zone }, calendar, preview.next.map(Date.parse))) {
    printWarnings(['Dates that were applied to a server do not count here; name their file with --file.']);
  }
}

export function registerNext(program: Command): void {
  const command = program
    .command('next <expression>')
    .description('show a cron expression in words, with its next times; needs no server')
    .showHelpAfterError(`Put the expression in quotes: belfry next '0 9 * * *'. Add --help to see the options.`)
    .option('--json', 'print JSON, for scripts')
    .option('--after <time>', 'start from this time (default: now)')
    .option('--count <n>', 'how many times (default: 5)', positiveNumber);
  withClockOptions(command).option('--file <file>', 'a belfry file that defines the calendar').action(next);
}
