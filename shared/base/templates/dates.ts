import { type Context, filters, type Liquid, toValue } from 'liquidjs';
import { offsetsOf } from '../schedule/offsets.js';
import { findZoneName } from '../schedule/zone-rules.js';

type Caller = { context: Context };
type Filter = (this: Caller, value: unknown, ...rest: unknown[]) => unknown;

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

const liquidDate = filters.date as Filter;
const formatCode = /%[-_0^#:]*\d*[EO]?./g;

/** The instant that Liquid reads in a value, if it is a date. */
function instantOf(caller: Caller, value: unknown): number | undefined {
  const shown = liquidDate.call(caller, value, '%s %L', 0);
  if (shown === value) return undefined;
  const [seconds, millis] = String(shown).split(' ');
  return Number(seconds) * 1000 + Number(millis);
}

// Liquid formats a time by the machine's clocks, and is an hour off near their changes. So it is given a wall time's
// date and its time of day apart, each as a moment far from any change.

function noonOf(wall: Date): Date {
  const noon = new Date(2001, 0, 15, 12);
  noon.setFullYear(wall.getUTCFullYear(), wall.getUTCMonth(), wall.getUTCDate());
  return noon;
}

function timeOf(wall: Date): Date {
  return new Date(
    2001,
    0,
    15,
    wall.getUTCHours(),
    wall.getUTCMinutes(),
    wall.getUTCSeconds(),
    wall.getUTCMilliseconds(),
  );
}

/** `zone` is a name, or minutes west of UTC. */
function formatIn(caller: Caller, instant: number, format: string, zone: string | number): string {
  const ahead = typeof zone === 'string' ? offsetsOf(zone).at(instant) : -zone * 60_000;
  const wall = new Date(instant + ahead);
  caller.context.memoryLimit.use(format.length);
  return format.replace(formatCode, (code) => {
    const letter = code.slice(-1);
    if (letter === 'c') return formatIn(caller, instant, '%x, %X', zone);
    if (letter === 'Z' && typeof zone === 'string') return code.includes('^') ? zone.toUpperCase() : zone;
    if ('szZ'.includes(letter)) return String(liquidDate.call(caller, new Date(instant), code, -ahead / 60_000));
    return String(liquidDate.call(caller, 'HIklLMNpPrRSTX'.includes(letter) ? timeOf(wall) : noonOf(wall), code));
  });
}

/** Makes the date filters read and show times in `zone`. Liquid's own would go by Node's zone rules. */
export function useZoneInDates(liquid: Liquid, zone: string): void {
  const register = (name: string, show: (caller: Caller, instant: number, rest: unknown[]) => unknown): void =>
    liquid.registerFilter(name, function (this: Caller, given: unknown, ...rest: unknown[]): unknown {
      const instant = instantOf(this, inZone(given, zone));
      return instant === undefined ? given : show(this, instant, rest.map(toValue));
    });
  register('date', (caller, instant, [format, ownZone]) => {
    const shown = ownZone ?? zone;
    const isKnown = typeof shown === 'number' || (typeof shown === 'string' && findZoneName(shown) !== undefined);
    // Node also knows names such as PST, which a template may have.
    if (!isKnown) return liquidDate.call(caller, new Date(instant), format, shown);
    return formatIn(caller, instant, String(format ?? liquid.options.dateFormat), shown);
  });
  register('date_to_xmlschema', (caller, instant) => formatIn(caller, instant, '%Y-%m-%dT%H:%M:%S%:z', zone));
  register('date_to_rfc822', (caller, instant) => formatIn(caller, instant, '%a, %d %b %Y %H:%M:%S %z', zone));
  for (const name of ['date_to_string', 'date_to_long_string']) {
    register(name, (caller, instant, rest) => {
      const wall = new Date(instant + offsetsOf(zone).at(instant));
      return (filters[name] as Filter).call(caller, noonOf(wall), ...rest);
    });
  }
}
