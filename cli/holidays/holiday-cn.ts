import { z } from 'zod';
import { calendarYear } from '../../schemas/calendar.js';
import { refusal } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { readJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import { date } from '../../schemas/time.js';
import { type Holidays, mentions, type Selection } from './holidays.js';

const fileSchema = z.object({
  year: calendarYear,
  days: z.array(z.object({ name: z.string().trim().nullish(), date, isOffDay: z.boolean() })).max(limits.calendarDates),
});

/** A year's file of github.com/NateScarlet/holiday-cn. */
export function readHolidayCn(text: string, { skip = [] }: Selection): Holidays {
  const json = readJson(Buffer.from(text), { maxBytes: limits.batchBytes });
  if (!(json instanceof Object && 'days' in json)) {
    throw refusal('invalid', '', "is JSON, but not one of holiday-cn's files, which have a year and its days");
  }
  const { year, days } = parse(fileSchema, json);
  if (days.length === 0) {
    throw refusal('invalid', '', `lists no days, so ${year} is not published yet; download it again once it is`);
  }
  const holidays: Holidays = { entries: [], omitted: [], year };
  for (const day of days) {
    const name = day.name ?? '';
    if (skip.some((part) => mentions(name, part))) holidays.omitted.push({ name, why: 'skipped' });
    else holidays.entries.push({ name, kind: day.isOffDay ? 'daysOff' : 'workdays', dates: [day.date] });
  }
  return holidays;
}
