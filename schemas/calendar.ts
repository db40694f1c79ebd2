import { z } from 'zod';
import { calendarName, choice, fields } from './fields.js';
import { limits } from './limits.js';
import { date } from './time.js';

const weekday = z.preprocess(
  (value) => (typeof value === 'string' ? value.replace(/(?<=^\w{3})(?:s|nes|rs|ur)?day$/i, '') : value),
  choice(['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun']),
);
const dates = z.array(date).max(limits.calendarDates).optional();

export const calendarYear = z.preprocess(
  (value) => (typeof value === 'string' && /^\d{4}$/.test(value.trim()) ? Number(value) : value),
  z.int().min(1970).max(9998),
);
export const calendarYears = z.array(calendarYear).max(limits.calendarYears);

const daysShape = {
  weekend: z
    .array(weekday)
    .max(7)
    .optional()
    .meta({ description: 'The days off in every week.', default: ['sat', 'sun'] }),
  daysOff: dates.describe('Holidays.'),
  workdays: dates.describe('Weekend days that are worked.'),
  years: calendarYears.optional().describe('The years for which daysOff and workdays are complete.'),
};

function refuseContradictions(days: { daysOff?: string[]; workdays?: string[] }, context: z.RefinementCtx): void {
  const daysOff = new Set(days.daysOff);
  const index = days.workdays?.findIndex((day) => daysOff.has(day)) ?? -1;
  if (index >= 0)
    context.addIssue({ code: 'custom', path: ['workdays', index], message: 'is also in daysOff; keep one' });
}

export const calendarSchema = fields({ name: calendarName, ...daysShape }).superRefine(refuseContradictions);
export type CalendarDefinition = z.infer<typeof calendarSchema>;

/** A calendar sent to a route that already names it. */
export const calendarBodySchema = fields({ name: calendarName.optional(), ...daysShape }).superRefine(
  refuseContradictions,
);
