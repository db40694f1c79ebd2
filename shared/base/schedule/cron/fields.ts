import { type Refusal, refusal } from '../../../../schemas/errors.js';

export const dialects = ['unix', 'spring', 'quartz'] as const;
export type Dialect = (typeof dialects)[number];

export interface Field {
  name: string;
  min: number;
  max: number;
  /** Names for the values from `min` upwards. */
  words?: string[];
}

export const second: Field = { name: 'second', min: 0, max: 59 };
export const minute: Field = { name: 'minute', min: 0, max: 59 };
export const hour: Field = { name: 'hour', min: 0, max: 23 };
export const dayOfMonth: Field = { name: 'day-of-month', min: 1, max: 31 };
export const month: Field = {
  name: 'month',
  min: 1,
  max: 12,
  words: ['JAN', 'FEB', 'MAR', 'APR', 'MAY', 'JUN', 'JUL', 'AUG', 'SEP', 'OCT', 'NOV', 'DEC'],
};
export const year: Field = { name: 'year', min: 1970, max: 2099 };

const weekdays: string[] = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'];

export const dayOfWeek: Record<Dialect, Field> = {
  unix: { name: 'day-of-week', min: 0, max: 7, words: weekdays },
  spring: { name: 'day-of-week', min: 0, max: 7, words: weekdays },
  quartz: { name: 'day-of-week', min: 1, max: 7, words: weekdays },
};

export function badField(field: Field, problem: string): Refusal {
  return refusal('invalid', 'cron', `in the ${field.name} field, ${problem}`);
}
