import cronstrue from 'cronstrue';
import 'cronstrue/locales/zh_CN.js';
import { needsBothDays } from './cron/day-fields.js';
import { type Dialect, dayOfWeek } from './cron/fields.js';
import { parseCron } from './cron/parse.js';
import { splitFields } from './cron/split.js';
import { readValues } from './cron/values.js';

export function describeCron(expression: string, dialect: Dialect, locale: 'en' | 'zh' = 'en'): string {
  // cronstrue finds words for invalid expressions too.
  parseCron(expression, dialect);
  const { seconds, minutes, hours, dates, months, weekdays, years } = splitFields(expression, dialect);
  const fields = [seconds, minutes, hours, dates, months, spellOutSteps(weekdays, dialect), years];
  try {
    return cronstrue.toString(fields.join(' '), {
      locale: locale === 'zh' ? 'zh_CN' : 'en',
      use24HourTimeFormat: true,
      dayOfWeekStartIndexZero: dialect !== 'quartz',
      logicalAndDayFields: needsBothDays(dates, weekdays, dialect),
    });
  } catch {
    // A valid schedule must not be refused for want of words.
    return expression.trim();
  }
}

/** "Every 2 days of the week" does not say which, and the dialects disagree on just that. */
function spellOutSteps(weekdays: string, dialect: Dialect): string {
  const field = dayOfWeek[dialect];
  const namesIn = (item: string): (string | undefined)[] =>
    readValues(item, field, dialect).map((value) => field.words?.[(value - field.min) % 7]);
  return [...new Set(weekdays.split(',').flatMap((item) => (item.includes('/') ? namesIn(item) : item)))].join(',');
}
