import { z } from 'zod';
import { limits } from './limits.js';

const millisIn = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const durationShape = /^(?:\d{1,12}(?:\.\d{1,6})? ?(?:ms|d|h|m|s) ?){1,5}$/i;
const durationPart = /([\d.]+) ?(ms|d|h|m|s)/g;
const durationHint = 'must be a duration with a unit, such as 500ms, 10s, 1m, 1h30m or 2d';

/** The length of a duration that `duration()` has accepted. */
let latest = { text: '', millis: 0 };

export function toMillis(text: string): number {
  // Each run of a batch asks for the same.
  if (text === latest.text) return latest.millis;
  let total = 0;
  for (const [, amount, unit] of text.toLowerCase().matchAll(durationPart)) {
    total += Number(amount) * millisIn[unit as keyof typeof millisIn];
  }
  latest = { text, millis: Math.round(total) };
  return latest.millis;
}

export function formatDuration(millis: number): string {
  let rest = Math.round(millis);
  let text = '';
  for (const [unit, size] of Object.entries(millisIn)) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || '0s';
}

/** As a `timeout`, it stands for none. */
export const longestDuration = `${limits.durationDays}d`;

function durationFault(text: string, least: string): string | undefined {
  if (!durationShape.test(text)) return durationHint;
  if (/M(?!s|S)/.test(text) && !/h/i.test(text))
    return '"M" may mean minutes or months; write "m" for minutes, or days';
  if (toMillis(text) < toMillis(least)) return `must be at least ${least}`;
  if (toMillis(text) > limits.durationDays * millisIn.d) return `must be at most ${limits.durationDays}d`;
  return undefined;
}

export function duration(least = '0s'): z.ZodType<string> {
  return z
    .string({ error: (issue) => (issue.input === undefined ? undefined : durationHint) })
    .trim()
    .superRefine((text, context) => {
      const fault = durationFault(text, least);
      if (fault) context.addIssue(fault);
    })
    .overwrite((text) => text.toLowerCase().replaceAll(' ', ''))
    .meta({ examples: ['30s', '1h30m'] });
}

function twoDigits(value: number): string {
  return value < 10 ? `0${value}` : `${value}`;
}

/** As `toISOString`, which is slow enough to be the slowest step of storing a timer. */
export function toIso(millis: number): string {
  const at = new Date(millis);
  const year = at.getUTCFullYear();
  if (!(year >= 1000 && year <= 9999)) return at.toISOString();
  const day = `${year}-${twoDigits(at.getUTCMonth() + 1)}-${twoDigits(at.getUTCDate())}`;
  const clock = `${twoDigits(at.getUTCHours())}:${twoDigits(at.getUTCMinutes())}:${twoDigits(at.getUTCSeconds())}`;
  return `${day}T${clock}.${`${1000 + at.getUTCMilliseconds()}`.slice(1)}Z`;
}

export function toIsoOrNull(millis: number | null): string | null {
  return millis === null ? null : toIso(millis);
}

const dateShapes = [
  /^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})$/,
  /^(\d{4})(\d\d)(\d\d)$/,
  /^(\d{4}) ?年 ?(\d{1,2}) ?月 ?(\d{1,2}) ?[日号]$/,
];

/** `YYYY-MM-DD` for a date written year first, or nothing when there is no such day. */
function normalDate(text: string): string | undefined {
  const [, year, month, day] = dateShapes.find((shape) => shape.test(text))?.exec(text) ?? [];
  if (!year || !month || !day) return undefined;
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  const midnight = Date.parse(date);
  return midnight >= 0 && toIso(midnight).startsWith(date) ? date : undefined;
}

const timeShape = /^([\d\-/.]+)[T ](\d\d:\d\d)(:\d\d(?:[.,]\d{1,9})?)? ?(?:(Z|UTC)|([+-]\d\d):?(\d\d)?)$/;

/** Epoch milliseconds of an ISO 8601 time with an offset, or nothing. */
export function parseTime(text: string): number | undefined {
  const [, day = '', clock, seconds = ':00', utc, offsetHours, offsetMinutes = '00'] =
    timeShape.exec(text.toUpperCase()) ?? [];
  const offset = utc ? 'Z' : `${offsetHours}:${offsetMinutes}`;
  const date = normalDate(day);
  const millis = Date.parse(`${date}T${clock}${seconds.replace(',', '.')}${offset}`);
  return date && millis >= 0 && millis < Date.UTC(9999, 0) ? millis : undefined;
}

const isoShape = /^\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d\.\d{3}Z$/;
const timeHint =
  'must be an ISO 8601 time with its offset, in the years 1970 to 9998, such as 2027-01-31T08:00:00+08:00 or 2027-01-31T00:00:00Z';

/** Any offset in, UTC with milliseconds out. `forDate` is what someone who gives a bare date is told. */
export function timeField(forDate = timeHint): z.ZodString {
  return z
    .string({ error: (issue) => (issue.input === undefined ? undefined : timeHint) })
    .trim()
    .refine((text) => parseTime(text) !== undefined, {
      error: ({ input }) => (normalDate(String(input)) ? forDate : timeHint),
      abort: true,
    })
    .overwrite((text) => (isoShape.test(text) ? text : toIso(parseTime(text) ?? 0)))
    .meta({ format: 'date-time' });
}

export const time = timeField();

const dateText = z
  .string()
  .trim()
  .refine(normalDate, { error: 'must be a real date, written year first, such as 2027-01-31', abort: true })
  .overwrite((text) => normalDate(text) ?? text)
  .meta({ format: 'date' });

/** YAML reads 20270131 as a number. */
export const date = z.preprocess((given: string) => (typeof given === 'number' ? String(given) : given), dateText);
