import { filters, type Liquid, toValue } from 'liquidjs';
import { offsetsOf } from '../schedule/offsets.js';

type Filter = (this: unknown, value: unknown, ...rest: unknown[]) => unknown;

const wallShape = /^(\d{4})([-/.])(\d\d?)(?:\2(\d\d?))?(?:[T ](\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?))?$/;

/** Milliseconds as if it were in UTC, or NaN. */
function wallTimeOf(text: string): number {
  const [, year, , month = '', day = '1', hour = '0', rest = ':00'] = wallShape.exec(text.trim()) ?? [];
  return year
    ? Date.parse(`${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}T${hour.padStart(2, '0')}${rest}Z`)
    : Number.NaN;
}

/** A date or time that names no offset as the moment that it is in `zone`; anything else as it is. */
function inZone(given: unknown, zone: string): unknown {
  const text: unknown = toValue(given);
  if (typeof text !== 'string') return given;
  const wall = wallTimeOf(text);
  if (Number.isNaN(wall)) return given;
  const { at } = offsetsOf(zone);
  const [guess, second] = [wall - at(wall), wall - at(wall - at(wall))];
  // Where the clocks skip that time, the later reading keeps its day.
  return new Date(second + at(second) === wall ? second : Math.max(guess, second));
}

/** Liquid would read such a value in UTC or in the machine's zone, and so show 2027-01-05 as the 4th in New York. */
export function readDatesIn(liquid: Liquid, zone: string): void {
  for (const [name, filter] of Object.entries(filters).filter(([each]) => each.startsWith('date'))) {
    liquid.registerFilter(name, function (this: unknown, value: unknown, ...rest: unknown[]): unknown {
      return (filter as Filter).call(this, inZone(value, zone), ...rest);
    });
  }
}
