import type { Change } from '../../../schemas/belfry-file.js';
import type { CalendarDefinition } from '../../../schemas/calendar.js';
import { refusal } from '../../../schemas/errors.js';
import { limits } from '../../../schemas/limits.js';
import { memoize } from '../../base/memoize.js';
import {
  buildCalendar,
  builtInCalendars,
  type Calendar,
  type CalendarDays,
  calendarDaysOf,
} from '../../base/schedule/calendar.js';
import { countRows } from '../../platform/store/search.js';
import { type Sql, sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';

interface CalendarRow {
  name: string;
  /** `CalendarDays` as JSON. */
  days: string;
}

export interface SavedCalendar {
  change: Change;
  /** Its days before and after, as JSON. */
  replaced?: string | undefined;
  became?: string;
}

const calendarsTable = new Table<CalendarRow>({
  name: 'belfry_calendars',
  primaryKey: 'name',
  fields: ['name', 'days'],
});

const built = memoize(100, (nameAndDays: string): { calendar: Calendar | undefined } => {
  const [name, days] = JSON.parse(nameAndDays) as [string, CalendarDays | null];
  return { calendar: buildCalendar(name, days ?? undefined) };
});

/** The calendars that one transaction or request works with, each read once. */
export class Calendars {
  private readonly known = new Map<string, Calendar | undefined>();

  constructor(
    private readonly database: Database,
    private readonly lock: Sql = sql``,
  ) {}

  async find(name: string | undefined): Promise<Calendar | undefined> {
    if (name === undefined) return undefined;
    if (!this.known.has(name)) {
      const [row] = await calendarsTable.selectByKeys(this.database, [name], { lock: this.lock });
      this.known.set(name, built(`[${JSON.stringify(name)},${row?.days ?? null}]`).calendar);
    }
    return this.known.get(name);
  }

  async save({ name, ...days }: CalendarDefinition): Promise<SavedCalendar> {
    const row = { name, days: JSON.stringify(calendarDaysOf(days)) };
    const stored = await this.lockRow(name);
    if (stored?.days === row.days) return { change: 'unchanged' };
    if (!stored && (await countRows(this.database, calendarsTable.name)) >= limits.calendars) {
      throw refusal('too-large', 'calendars', `there may be at most ${limits.calendars}; delete some first`);
    }
    await (stored ? calendarsTable.update(this.database, [row]) : calendarsTable.insert(this.database, [row]));
    return { change: stored ? 'updated' : 'created', replaced: stored?.days, became: row.days };
  }

  /** Removes the user's own days, and answers them as JSON if there were any. A built-in calendar stays. */
  async remove(name: string): Promise<string | undefined> {
    const stored = await this.lockRow(name);
    await calendarsTable.delete(this.database, [name]);
    return stored?.days;
  }

  private async lockRow(name: string): Promise<CalendarRow | undefined> {
    this.known.delete(name);
    const [row] = await calendarsTable.selectByKeys(this.database, [name], {
      lock: this.database.dialect.lock('update'),
    });
    return row;
  }
}

/** The days that users have saved, without those that are built in. */
export async function ownCalendars(database: Database): Promise<(CalendarDays & { name: string })[]> {
  const rows = await calendarsTable.select(database, sql`ORDER BY name`);
  return rows.map(({ name, days }) => ({ name, ...(JSON.parse(days) as CalendarDays) }));
}

export function isBuiltInCalendar(name: string): boolean {
  return Object.hasOwn(builtInCalendars, name);
}
