import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { fileArgument } from '../../cli/arguments.js';
import { readHolidays } from '../../cli/holidays/read-holidays.js';
import { temporaryFolder } from '../support/environment.js';
import { allDay, icalendar } from '../support/holidays.js';
import { type Cases, many } from './table.js';

const read = (events: string[]) => readHolidays(Buffer.from(icalendar(...events)), {}, 2027).entries;
const lasting = (days: number) => allDay('a', '20270101', `DURATION:P${days}D`);

export const holidayCases: Cases = {
  'A file of holidays; its events; the dates that they give': async ([bytes, events, dates]) => {
    const path = join(temporaryFolder(), 'holidays.ics');
    writeFileSync(path, icalendar(lasting(1)).padEnd(bytes));
    expect(readHolidays(await fileArgument('file', path), {}, 2027).entries).toHaveLength(1);
    writeFileSync(path, icalendar(lasting(1)).padEnd(bytes + 1));
    await expect(fileArgument('file', path)).rejects.toThrow('over 16 MiB');
    const cancelled = (count: number) => many(count, () => 'STATUS:CANCELLED');
    expect(read(cancelled(events))).toEqual([]);
    expect(() => read(cancelled(events + 1))).toThrow(`over ${events} events`);
    const full = many(dates / 250, () => lasting(250));
    expect(read(full)).toHaveLength(full.length);
    expect(() => read([...full, lasting(1)])).toThrow(`over ${dates} dates`);
  },
  'An event in such a file': ([most]) => {
    expect(read([lasting(most)])[0]?.dates).toHaveLength(most);
    for (const days of [most + 1, 1e9]) expect(() => read([lasting(days)])).toThrow(`over ${most} days`);
  },
  'Following its recurrence rules': ([seconds]) => {
    // Every seventh day from a Friday is never a Monday.
    const never = allDay('a', '20270101', 'RRULE:FREQ=DAILY;INTERVAL=7;BYDAY=MO');
    expect(() => read([never])).toThrow(`took over ${seconds} s`);
  },
  'The years of a recurrence rule': ([ahead]) => {
    const dates = read([allDay('a', '19700101', 'RRULE:FREQ=YEARLY')])[0]?.dates;
    expect([dates?.[0], dates?.at(-1)]).toEqual(['2026-01-01', `${2027 + ahead}-01-01`]);
  },
};
