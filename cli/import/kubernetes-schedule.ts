import { refusal } from '../../schemas/errors.js';
import { formatDuration } from '../../schemas/time.js';

const spans = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 6],
] as const;
const [dayOfMonth, dayOfWeek] = [2, 4];
const secondsIn: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, ns: 1e-9 };

/** A Go duration, which Kubernetes cuts to whole seconds. */
function periodOf(text: string): string {
  const part = /(\d+\.?\d*|\.\d+)(h|ms|m|s|us|µs|ns)/gy;
  if (text.replace(part, '')) throw refusal('invalid', 'schedule', '@every takes a duration such as 1h30m');
  const seconds = [...text.matchAll(part)].reduce(
    (total, [, amount, unit = '']) => total + Number(amount) * Number(secondsIn[unit]),
    0,
  );
  return formatDuration(1000 * Math.max(Math.floor(seconds), 1));
}

/** There, `?` is `*` in any field, and `5/15` runs to the field's end. */
function itemsOf(field: string, index: number): string[] {
  const [least, most] = spans[index] ?? [];
  // A star keeps its pace through a clock change, as Kubernetes does. In a day field it would mean something else.
  const rangeFrom = (from: string): string => (index < dayOfMonth && Number(from) === least ? '*' : `${from}-${most}`);
  return field
    .split(',')
    .filter(Boolean)
    .map((item) => item.replace(/^\?/, '*').replace(/^\w+(?=\/)/, rangeFrom));
}

/**
 * Kubernetes wants both day fields to match only if one has a plain star among its items. A crontab wants that if one
 * starts with a star, so a star with a step is written out as a range where the other field is restricted too.
 */
function inCrontabTerms(fields: string[][]): string[] {
  const isOpen = (index: number): boolean => Boolean(fields[index]?.some((item) => /^\*(?:\/1)?$/.test(item)));
  const isEither = !isOpen(dayOfMonth) && !isOpen(dayOfWeek);
  return fields.map((items, index) => {
    if (index !== dayOfMonth && index !== dayOfWeek) return items.join(',');
    if (isOpen(index)) return '*';
    return items.map((item) => (isEither ? item.replace('*', String(spans[index]?.join('-'))) : item)).join(',');
  });
}

/** A CronJob's schedule as a trigger that fires at the same times. */
export function readSchedule(
  schedule: string,
): { every: string } | { cron: string; dialect: 'unix'; timezone?: string } {
  const [, timezone, text = ''] = /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/s.exec(schedule.trim()) ?? [];
  const [, period] = /^@every\s+(\S+)$/.exec(text) ?? [];
  if (period) return { every: periodOf(period) };
  const cron = text.startsWith('@') ? text : inCrontabTerms(text.split(/\s+/).map(itemsOf)).join(' ');
  return { cron, dialect: 'unix', ...(timezone && { timezone }) };
}
