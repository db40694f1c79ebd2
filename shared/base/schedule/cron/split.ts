import { refusal } from '../../../../schemas/errors.js';
import type { Dialect } from './fields.js';

const MAX_EXPRESSION_LENGTH: number = 256;

const macros: Map<string, string> = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * SUN'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

const layouts: Record<Dialect, { counts: number[]; order: string }> = {
  unix: { counts: [5], order: 'minute hour day-of-month month day-of-week' },
  spring: { counts: [6], order: 'second minute hour day-of-month month day-of-week' },
  quartz: { counts: [6, 7], order: 'second minute hour day-of-month month day-of-week [year]' },
};

/** Each field as written, in capitals. A field that the dialect lacks has the value that it implies. */
export type CronText = Record<'seconds' | 'minutes' | 'hours' | 'dates' | 'months' | 'weekdays' | 'years', string>;

export function wordsOf(expression: string): string[] {
  if (expression.length > MAX_EXPRESSION_LENGTH) {
    const message = `is longer than ${MAX_EXPRESSION_LENGTH} characters; use ranges and steps in place of long lists`;
    throw refusal('invalid', 'cron', message);
  }
  return expression.toUpperCase().match(/\S+/g) ?? [];
}

export function splitFields(expression: string, dialect: Dialect): CronText {
  const typed = wordsOf(expression);
  const words = typed[0]?.startsWith('@') ? expandMacro(typed.join(' ').toLowerCase(), dialect) : typed;
  const { counts, order } = layouts[dialect];
  if (!counts.includes(words.length)) {
    const message = `${dialect} takes ${counts.join(' or ')} fields (${order}), but this has ${words.length}`;
    throw refusal('invalid', 'cron', message);
  }
  const [seconds = '', minutes = '', hours = '', dates = '', months = '', weekdays = '', years = '*'] =
    dialect === 'unix' ? ['0', ...words] : words;
  return { seconds, minutes, hours, dates, months, weekdays, years };
}

function expandMacro(macro: string, dialect: Dialect): string[] {
  const fields = macros.get(macro);
  if (!fields) {
    throw refusal('invalid', 'cron', `"${macro}" is not a schedule; use one of ${[...macros.keys()].join(', ')}`);
  }
  if (dialect === 'quartz') throw refusal('invalid', 'cron', `quartz has no ${macro}; use the unix or spring dialect`);
  return (dialect === 'unix' ? fields : `0 ${fields}`).split(' ');
}
