import { refusal } from '../../schemas/errors.js';
import { memoize } from '../cache/memoize.js';
import { DAY, dayOf, SECOND } from './days.js';

export interface ZoneOffsets {
  /** What to add to the instant to get the wall time. */
  at(instant: number): number;
  /** The first clock change after `from`, up to and including `to`. The cost grows with the days between them. */
  changeIn(from: number, to: number): number | null;
}

/** One UTC day of a zone. No zone changes its clocks twice in a day. */
interface DayOffsets {
  before: number;
  after: number;
  change: number | null;
}

/** Asking `Intl` costs more than a whole search for a slot, so its answers are kept. */
export const offsetsOf: (zone: string) => ZoneOffsets = memoize(1024, (zone: string): ZoneOffsets => {
  const format = offsetFormat(zone);
  const offsetsOn = memoize(512, (day: number): DayOffsets => measureDay(format, day));
  return {
    at(instant: number): number {
      const { before, after, change } = offsetsOn(dayOf(instant));
      return change !== null && instant >= change ? after : before;
    },
    changeIn(from: number, to: number): number | null {
      for (let day = dayOf(from); day <= dayOf(to); day++) {
        const { change } = offsetsOn(day);
        if (change !== null && change > from && change <= to) return change;
      }
      return null;
    },
  };
});

function offsetFormat(zone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' });
  } catch {
    throw refusal('invalid', 'timezone', `"${zone}" is not a known time zone; use an IANA name such as Europe/Berlin`);
  }
}

function measureDay(format: Intl.DateTimeFormat, day: number): DayOffsets {
  let early = day * DAY;
  let late = early + DAY;
  const before = measure(format, early);
  const after = measure(format, late);
  if (before === after) return { before, after, change: null };
  while (late - early > SECOND) {
    const middle = early + Math.floor((late - early) / SECOND / 2) * SECOND;
    if (measure(format, middle) === before) early = middle;
    else late = middle;
  }
  return { before, after, change: late };
}

function measure(format: Intl.DateTimeFormat, instant: number): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant)) ?? [];
  return (sign === '-' ? -SECOND : SECOND) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}
