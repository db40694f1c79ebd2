import { refusal } from '../../schemas/errors.js';
import { decodeBytes } from '../../shared/base/decode.js';
import { readHolidayCn } from './holiday-cn.js';
import type { Holidays, Selection } from './holidays.js';
import { readICalendar } from './icalendar.js';

/** Reads holiday-cn's JSON or iCalendar, whichever the bytes are. */
export function readHolidays(bytes: Buffer, selection: Selection, thisYear: number): Holidays {
  const text = decodeBytes(bytes, undefined).trim();
  if (/^[{[]/.test(text)) return readHolidayCn(text, selection);
  if (!/^BEGIN:VCALENDAR/i.test(text)) {
    const problem = text ? "is neither iCalendar (.ics) nor holiday-cn's JSON" : 'is empty';
    throw refusal('invalid', '', `${problem}; download the raw file, not the page that shows it`);
  }
  // iCalendar may fold a line in the middle of a character.
  const unfolded = Buffer.from(bytes.toString('latin1').replace(/\r?\n[ \t]/g, ''), 'latin1');
  const whole = text.includes('\uFFFD') ? decodeBytes(unfolded, undefined).trim() : text;
  // Broken names would lose the marks that tell a make-up day from a holiday.
  if (whole.includes('\uFFFD')) throw refusal('invalid', '', 'is not valid UTF-8; save it as UTF-8');
  return readICalendar(whole, selection, thisYear);
}
