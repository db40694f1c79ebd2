import { memoize } from '../../shared/base/memoize.js';
import { offsetsOf } from '../../shared/base/schedule/offsets.js';
import { findZoneName } from '../../shared/base/schedule/zone-rules.js';

const MINUTE = 60_000;

/** By the value of `TZ`, since asking `Intl` is too slow for each row of a table. A rule such as `CST-8` has no name. */
const machineZone = memoize(1, (_variable: string | undefined): { name: string | undefined } => ({
  name: findZoneName(Intl.DateTimeFormat().resolvedOptions().timeZone ?? ''),
}));

function wallClock(time: string, timeZone = machineZone(process.env.TZ).name): { wall: Date; offset: string } {
  const instant = new Date(time);
  const ahead = timeZone ? offsetsOf(timeZone).at(instant.getTime()) : -instant.getTimezoneOffset() * MINUTE;
  const clock = new Date(Math.abs(ahead)).toISOString().slice(11, ahead % MINUTE === 0 ? 16 : 19);
  return { wall: new Date(instant.getTime() + ahead), offset: `${ahead < 0 ? '-' : '+'}${clock}` };
}

/** `2027-01-31 08:00:00+08:00`, which every option that takes a time accepts. Without a zone, in this machine's. */
export function showTime(time: string | null, timeZone?: string): string | null {
  if (time === null) return null;
  const { wall, offset } = wallClock(time, timeZone);
  return wall.toISOString().slice(0, -'.000Z'.length).replace('T', ' ') + offset;
}

/** A line for each time, with its day of the week. */
export function showSlots(times: string[], timeZone?: string): string {
  const weekdayAt = (time: string): string => wallClock(time, timeZone).wall.toUTCString().slice(0, 3);
  return times.map((time) => `${weekdayAt(time)} ${showTime(time, timeZone)}`).join('\n');
}
