import { Refusal, refusal } from '../../../../schemas/errors.js';
import { describeCron } from '../describe.js';
import type { Dialect } from './fields.js';
import { type Cron, parseCron } from './parse.js';
import { wordsOf } from './split.js';

/** Checks the expression, and names the dialect to read it in. It never guesses between two readings. */
export function resolveDialect(expression: string, dialect?: Dialect): Dialect {
  const chosen = dialect ?? detect(expression);
  parseCron(expression, chosen);
  return chosen;
}

function detect(expression: string): Dialect {
  const words = wordsOf(expression);
  if (words.length === 5 || words[0]?.startsWith('@')) return 'unix';
  if (words.length === 6) return words.includes('?') ? springOrQuartz(expression) : 'spring';
  if (words.length === 7) return 'quartz';
  throw refusal(
    'invalid',
    'cron',
    `needs 5 fields (minute hour day-of-month month day-of-week), 6 (second first) or 7 (year last), but has ${words.length}`,
  );
}

function springOrQuartz(expression: string): Dialect {
  const spring = reading(expression, 'spring');
  const quartz = reading(expression, 'quartz');
  if (spring instanceof Refusal && quartz instanceof Refusal) {
    if (spring.message === quartz.message) throw spring;
    throw refusal(
      'invalid',
      'cron',
      `as spring: ${spring.issues[0]?.message}. As quartz: ${quartz.issues[0]?.message}`,
    );
  }
  if (quartz instanceof Refusal) return 'spring';
  if (spring instanceof Refusal || JSON.stringify(spring) === JSON.stringify(quartz)) return 'quartz';
  throw refusal(
    'invalid',
    'dialect',
    `the day-of-week field has two readings: "${describeCron(expression, 'spring')}" in spring, where 1 is Monday, ` +
      `and "${describeCron(expression, 'quartz')}" in quartz, where 1 is Sunday; ` +
      'set dialect to spring or quartz, or name the days (MON)',
  );
}

function reading(expression: string, dialect: Dialect): Cron | Refusal {
  try {
    return parseCron(expression, dialect);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
