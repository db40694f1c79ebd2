import { readDay } from './date-days.js';
import { offsetOf } from './date-zones.js';

// `Date.parse` is no use here: it reads a date without a zone in the process's own, and finds one in almost anything.

const longestDate = 100;
const remarks: RegExp = /\([^()]*\)|\[[^[\]]*\]|(?:星期|周|週|礼拜)[一二三四五六日天]|\bat\b/g;
const weekday: RegExp = /^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?[ ,]|[\p{L}-]+\.?,)/u;
const compactTime: RegExp = /^(\d{8})t?(\d\d)(\d\d)(\d\d)/;
const chineseTime: RegExp = /(\d{1,2})[时時点點](?:(\d{1,2})分?(?:(\d{1,2})秒)?)?/;
const clockStart: RegExp = /(?:(?<=\d)t|(?<period>凌晨|早上|上午|中午|下午|傍晚|晚上) ?|(?<!\d))/;
const clockDigits: RegExp = /(?<hour>\d{1,2}):(?<minute>\d{1,2})(?::(?<second>\d{1,2})(?:[.,](?<fraction>\d+))?)?/;
const clockHalf: RegExp = /(?: ?(?<half>[ap])\.?m\b\.?)?/;
const clock: RegExp = new RegExp(clockStart.source + clockDigits.source + clockHalf.source);

function unixTime(text: string): number | undefined {
  if (/^\d{9,10}(\.\d+)?$/.test(text)) return Math.round(Number(text) * 1000);
  return /^\d{13}$/.test(text) ? Number(text) : undefined;
}

function tidy(text: string): string {
  const spaced = text.normalize('NFKC').toLowerCase().replace(remarks, ' ').replace(/\s+/g, ' ').trim();
  return spaced
    .replace(weekday, '')
    .replace(compactTime, '$1 $2:$3:$4')
    .replace(chineseTime, (_whole, hour: string, minute = '0', second = '0') => `${hour}:${minute}:${second}`)
    .replace(/北京时间$/, '+0800');
}

function hourOfDay(hour: number, half: string | undefined): number {
  if (!half || hour > 12) return hour;
  if (half === '中午') return hour < 11 ? hour + 12 : hour;
  if (half === '晚上' && hour === 12) return 24;
  return (hour % 12) + (['p', '下午', '傍晚', '晚上'].includes(half) ? 12 : 0);
}

function timeOfDay(parts: Partial<Record<string, string>>): number | undefined {
  const { hour = 0, minute = 0, second = 0, fraction = '', half, period } = parts;
  if (Number(hour) > 24 || Number(minute) > 59 || Number(second) > 60) return undefined;
  const seconds = (hourOfDay(Number(hour), half ?? period) * 60 + Number(minute)) * 60 + Number(second);
  return seconds * 1000 + Number(fraction.slice(0, 3).padEnd(3, '0'));
}

function writtenTime(text: string, timezone: string): number | undefined {
  const tidied = tidy(text);
  const match = clock.exec(tidied);
  const before = tidied.slice(0, match?.index);
  const after = match ? tidied.slice(match.index + match[0].length) : '';
  // C and Java put the year last: `Mon Apr 6 08:28:46 CST 2020`.
  const [, zone = '', year = ''] = /^(.*?)( (?:19|20)\d\d)?$/.exec(after) ?? [];
  const day = readDay(before + year);
  const time = timeOfDay(match?.groups ?? {});
  if (day === undefined || time === undefined) return undefined;
  const isChinaTime = zone.trim() === 'cst' && /\p{Script=Han}/u.test(text);
  const offset = offsetOf(isChinaTime ? '+8' : zone.trim(), day + time, timezone);
  return offset === undefined ? undefined : day + time - offset;
}

export function hasTimeOfDay(text: string): boolean {
  return unixTime(text.trim()) !== undefined || clock.test(tidy(text));
}

/** Epoch milliseconds, or null unless all of the text is understood. `timezone` serves a date that names no zone. */
export function readDate(text: string | undefined, timezone: string): number | null {
  if (!text || text.length > longestDate) return null;
  return unixTime(text.trim()) ?? writtenTime(text, timezone) ?? null;
}
