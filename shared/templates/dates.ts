import { filters, type Liquid, toValue } from 'liquidjs';
import { parseTime } from '../../schemas/time.js';
import { offsetsOf } from '../schedule/offsets.js';

type Filter = (this: unknown, value: unknown, ...rest: unknown[]) => unknown;

/** A date or time that names no offset as the moment that it is in `zone`; anything else as it is. */
function inZone(given: unknown, zone: string): unknown {
  const text: unknown = toValue(given);
  if (typeof text !== 'string') return given;
  const wall = parseTime(`${text.trim()}Z`) ?? parseTime(`${text.trim()}T00:00Z`);
  if (wall === undefined) return given;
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
