import { runInNewContext } from 'node:vm';
import ICAL from 'ical.js';
import { messageOf, Refusal, refusal } from '../../schemas/errors.js';
import { limits, truncate } from '../../schemas/limits.js';
import { dateOfDay, dayOfDate } from '../../shared/base/schedule/days.js';
import { type DayRange, lengthInDays, recurs, replacedDay, startDays } from './event-days.js';
import { type EventWords, kindOf, marksDaysOff } from './event-kind.js';
import { type Holidays, mentions, type Selection } from './holidays.js';

interface FeedEvent extends EventWords {
  component: InstanceType<typeof ICAL.Component>;
  uid: string;
  isCancelled: boolean;
}

function readEvents(text: string): FeedEvent[] {
  let parsed: unknown[];
  try {
    // To ical.js, `BEGIN:VEVENT ` with a space begins something else.
    const lines = text.replace(/(?:\r\n?|\n)[ \t]/g, '').split(/[\r\n]+/);
    parsed = ICAL.parse(lines.map((line) => line.trimEnd()).join('\n'));
  } catch (error) {
    const cause = truncate(messageOf(error), 200);
    throw refusal('invalid', '', `is not valid iCalendar (${cause}); download or export it again`);
  }
  // A file may hold several calendars.
  const calendars = (typeof parsed[0] === 'string' ? [parsed] : parsed) as unknown[][];
  const components = calendars.flatMap((calendar) => new ICAL.Component(calendar).getAllSubcomponents('vevent'));
  if (components.length > limits.holidayEvents) {
    throw refusal('too-large', '', `has over ${limits.holidayEvents} events; export fewer years`);
  }
  return components.map((component) => {
    const textOf = (property: string): string => String(component.getFirstPropertyValue(property) ?? '').trim();
    return {
      component,
      uid: textOf('uid'),
      summary: textOf('summary'),
      description: textOf('description').slice(0, 2000),
      specialDay: textOf('x-apple-special-day').toUpperCase(),
      isCancelled: textOf('status').toUpperCase() === 'CANCELLED',
    };
  });
}

function about<Result>({ summary, uid }: FeedEvent, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    const cause = error instanceof Refusal ? error.message : `it cannot be read (${truncate(messageOf(error), 200)})`;
    throw refusal('invalid', '', `the event "${truncate(summary || uid, 100)}": ${cause}`);
  }
}

function holidaysOf(events: FeedEvent[], { skip = [], region }: Selection, range: DayRange): Holidays {
  const holidays: Holidays = { entries: [], omitted: [] };
  const feed = { marksDaysOff: marksDaysOff(events), region };
  const replaced = new Set(events.map((event) => `${event.uid} ${about(event, () => replacedDay(event.component))}`));
  let total = 0;
  for (const event of events) {
    const { component, summary: name, uid } = event;
    const isSkipped = skip.some((part) => mentions(name, part));
    const kind = isSkipped ? 'skipped' : event.isCancelled ? 'cancelled' : kindOf(event, feed);
    if (kind !== 'daysOff' && kind !== 'workdays') {
      holidays.omitted.push({ name, why: kind });
      continue;
    }
    // Some feeds give a make-up day its office hours.
    const length = about(event, () => lengthInDays(component)) || (kind === 'workdays' ? 1 : 0);
    if (length === 0) {
      holidays.omitted.push({ name, why: 'not a whole day' });
      continue;
    }
    const isReplacement = component.hasProperty('recurrence-id');
    const starts = about(event, () => startDays(component, range)).filter(
      (day) => isReplacement || !replaced.has(`${uid} ${day}`),
    );
    total += starts.length * length;
    if (total > limits.holidayDates) {
      throw refusal('too-large', '', `gives over ${limits.holidayDates} dates; export fewer years, or use --skip`);
    }
    const dates = starts.flatMap((start) => Array.from({ length }, (_, index) => dateOfDay(start + index)));
    holidays.entries.push({ name, kind, dates, recurs: isReplacement || recurs(component) });
  }
  return holidays;
}

/** Recurrence rules are followed from last year until `limits.holidayYearsAhead` after this one. */
export function readICalendar(text: string, selection: Selection, thisYear: number): Holidays {
  const events = readEvents(text);
  if (events.length === 0) {
    throw refusal('invalid', '', 'lists no events, so its year is not published yet; download it again once it is');
  }
  const range = {
    first: dayOfDate(`${thisYear - 1}-01-01`),
    last: dayOfDate(`${thisYear + limits.holidayYearsAhead}-12-31`),
  };
  try {
    // ical.js searches for ever under a rule that no day matches, and only `vm` can interrupt it.
    const read = (): Holidays => holidaysOf(events, selection, range);
    return runInNewContext('read()', { read }, { timeout: limits.holidaySeconds * 1000 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    const problem = `its recurrence rules took over ${limits.holidaySeconds} s to follow`;
    throw refusal('too-large', '', `${problem}; remove any RRULE that no day can match`);
  }
}
