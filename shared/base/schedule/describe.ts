import cronstrue from 'cronstrue';
import 'cronstrue/locales/zh_CN.js';
import { needsBothDays } from './cron/day-fields.js';
import { type Dialect, dayOfWeek } from './cron/fields.js';
import { parseCron } from './cron/parse.js';
import { splitFields } from './cron/split.js';
import { readValues } from './cron/values.js';

const nearestWeekday: Record<'en' | 'zh', string> = { en: ' (or the nearest weekday)', zh: '（或最接近的工作日）' };

/** With a calendar, `W` goes by its working days. Chinese has one word for both. */
export function describeCron(
  expression: string,
  dialect: Dialect,
  locale: 'en' | 'zh' = 'en',
  hasCalendar = false,
): string {
  // cronstrue finds words for invalid expressions too.
  const cron = parseCron(expression, dialect);
  const { seconds, minutes, hours, dates, months, weekdays, years } = splitFields(expression, dialect);
  // cronstrue knows L-3 but not L-3W.
  const plainDates = dates.replace(/(L-\d+)W/g, '$1');
  const remark = plainDates === dates ? '' : nearestWeekday[locale];
  const time = [plainTime(seconds, cron.seconds), plainTime(minutes, cron.minutes), plainTime(hours, cron.hours)];
  const fields = [...time, plainDates, months, spellOutSteps(weekdays, dialect), years];
  try {
    const words = cronstrue.toString(fields.map((field) => field.replace(/(^|,)\//g, '$1*/')).join(' '), {
      locale: locale === 'zh' ? 'zh_CN' : 'en',
      use24HourTimeFormat: true,
      dayOfWeekStartIndexZero: dialect !== 'quartz',
      logicalAndDayFields: needsBothDays(dates, weekdays, dialect),
    });
    const text = (locale === 'zh' ? inChineseOrder(words) : words) + remark;
    return hasCalendar ? text.replace(/\bweekday\b/g, 'working day') : text;
  } catch {
    // A valid schedule must not be refused because it cannot be described.
    return expression.trim();
  }
}

/** Chinese names the days before the time, and a time with no "every" reads as one occasion. */
function inChineseOrder(words: string): string {
  return words
    .replace(/(?<=星期.)(?:, 和|,| 和) +(?=星期)/g, '、')
    .replace(/^在 ?([\d:]+)$/, '每天 $1')
    .replace(/^在 ?([\d:]+), 限(每月 \d+ 号)$/, '$2 $1')
    .replace(/^在 ?([\d:]+), 仅?(星期.(?:[至、]星期.)*)$/, '每$2 $1');
}

/** A step too long for its field leaves one value: a step of 90 minutes runs hourly, and must not read otherwise. */
function plainTime(text: string, values: number[]): string {
  return values.length === 1 ? String(values[0]) : text;
}

/** "Every 2 days of the week" does not say which, and the dialects disagree on just that. */
function spellOutSteps(weekdays: string, dialect: Dialect): string {
  const field = dayOfWeek[dialect];
  const namesIn = (item: string): (string | undefined)[] =>
    readValues(item, field, dialect).map((value) => field.words?.[(value - field.min) % 7]);
  return [...new Set(weekdays.split(',').flatMap((item) => (item.includes('/') ? namesIn(item) : item)))].join(',');
}
