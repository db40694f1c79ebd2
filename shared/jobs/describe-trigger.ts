import type { EventTrigger, Trigger } from '../../schemas/trigger.js';
import type { Calendar } from '../schedule/calendar.js';
import { describeCron } from '../schedule/describe.js';
import { localDate } from '../schedule/zone.js';

function describeEvent({ topic, filter, delay, cancelOn }: EventTrigger): string {
  const start = delay ? `${delay} after each` : 'On each';
  const unless = cancelOn ? `, unless one on ${cancelOn.topic} cancels it` : '';
  return `${start} message on ${topic}${filter ? ` where ${filter}` : ''}${unless}`;
}

function describeKind({ cron, dialect = 'unix', timezone, every, fixedDelay, at, event, after }: Trigger): string {
  if (cron) return `${describeCron(cron, dialect)} (${timezone})`;
  if (every) return `Every ${every}`;
  if (fixedDelay) return `${fixedDelay} after each run ends`;
  if (event) return describeEvent(event);
  if (!after) return `Once, at ${at}`;
  return `When ${after.jobs.join(' and ')} ${after.jobs.length > 1 ? 'have' : 'has'} ${after.on ?? 'succeeded'}`;
}

/** A resolved trigger in words. */
export function describeTrigger(trigger: Trigger | undefined): string {
  if (!trigger) return 'By command or timer only';
  const { weekInterval = 1, calendar, startAt, endAt, jitter } = trigger;
  return [
    describeKind(trigger),
    weekInterval > 1 && `every ${weekInterval} weeks`,
    calendar && `on the working days of ${calendar}`,
    startAt && `from ${startAt}`,
    endAt && `until ${endAt}`,
    jitter && `up to ${jitter} late`,
  ]
    .filter(Boolean)
    .join(', ');
}

export const triggerWarnings = {
  zoneAssumed: 'No timezone was given, so the cron is read in UTC.',
  neverFires: 'It never fires: no time in the future matches its trigger.',
  noEventKey:
    'The trigger has no key, so a message that is sent twice runs twice, unless it is a CloudEvent with the same id.',
};

/** Warns of the first year among these times for which the calendar lists no holidays. */
export function calendarWarning(trigger: Trigger, calendar: Calendar | undefined, times: number[]): string | undefined {
  if (!calendar) return undefined;
  const years = times.map((time) => Number(localDate(time, trigger.timezone ?? 'UTC').slice(0, 4)));
  const year = years.find((each) => !calendar.covers(each));
  if (year === undefined) return undefined;
  const fix = `add that year's daysOff and workdays to a calendar named ${calendar.name}`;
  return `The calendar ${calendar.name} has no dates for ${year}, so only weekends count as days off then; ${fix}.`;
}
