const monthNames: string[][] = [
  'january february march april may june july august september october november december',
  'janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro',
  'enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre',
  'janvier février mars avril mai juin juillet août septembre octobre novembre décembre',
  'januar februar märz april mai juni juli august september oktober november dezember',
  '一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月',
].map((names) => names.split(' '));

const month = String.raw`(?<month>\p{L}{2,10}|\d{1,2}月)`;
const day = String.raw`(?<day>\d{1,2})(?:st|nd|rd|th)?`;

/** Each is matched against words with one space between them. */
const spellings: RegExp[] = [
  String.raw`(?<year>\d{4}) ?[年년 ] ?(?<month>\d{1,2}) ?[月월 ] ?(?<day>\d{1,2}) ?[日号號일]?`,
  String.raw`(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)`,
  String.raw`${day} (?:de )?${month} (?:de )?(?<year>\d{4}|\d\d)`,
  String.raw`${month} ${day} (?<year>\d{4})`,
  String.raw`(?<year>\d{4}) ${month} ${day}`,
].map((spelling) => new RegExp(`^${spelling}$`, 'u'));

/** From 1; NaN for a word that is no month, or the start of two. */
function monthOf(word: string): number {
  if (/^\d/.test(word)) return Number.parseInt(word, 10);
  const numbers = new Set(
    monthNames.flatMap((names) => names.flatMap((name, at) => (name.startsWith(word) ? at + 1 : []))),
  );
  return numbers.size === 1 ? Number([...numbers][0]) : Number.NaN;
}

function midnight(year: number, month: number, day: number): number | undefined {
  const date = new Date(Date.UTC(year, month - 1, day));
  // Year 1 is how several languages write "no date".
  return year >= 1900 && date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined;
}

/** `24.09.2018` has its day first everywhere. With slashes, countries differ, so only one reading may be possible. */
function yearLast(first: number, mark: string, second: number, year: number): number | undefined {
  const dayFirst = midnight(year, second, first);
  const monthFirst = midnight(year, first, second);
  if (mark === '.' || first === second) return dayFirst;
  return dayFirst !== undefined && monthFirst !== undefined ? undefined : (dayFirst ?? monthFirst);
}

/** The start, in wall time, of a day that is written in lower case and without its weekday. */
export function readDay(text: string): number | undefined {
  const [, first, mark, second, lastYear] = /^(\d{1,2})([./-])(\d{1,2})\2(\d{4})[ ,-]*$/.exec(text.trim()) ?? [];
  if (mark) return yearLast(Number(first), mark, Number(second), Number(lastYear));
  const words = text.replace(/[ ,./-]+/g, ' ').trim();
  const parts = spellings.map((spelling) => spelling.exec(words)?.groups).find(Boolean);
  if (!parts?.year || !parts.month) return undefined;
  // RFC 2822's rule for years of two digits.
  const century = parts.year.length > 2 ? 0 : Number(parts.year) < 50 ? 2000 : 1900;
  return midnight(century + Number(parts.year), monthOf(parts.month), Number(parts.day));
}
