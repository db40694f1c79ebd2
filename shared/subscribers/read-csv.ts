import { parse } from 'csv-parse/sync';
import { messageOf, refusal } from '../../schemas/errors.js';
import { limits, truncate } from '../../schemas/limits.js';
import { type Mailbox, readMailbox } from '../../schemas/recipients.js';
import type { ImportResult } from '../../schemas/subscriber.js';
import { decodeBytes } from '../text/decode.js';

interface Row {
  line: number;
  cells: string[];
}

export interface ReadPeople {
  people: Mailbox[];
  rejected: ImportResult['rejected'];
}

const separators = [',', ';', '\t', '|'];
const unclosedQuote = 'a quote is never closed';
const rowsSampled = 200;
const emailHeading = /^(?:e?mail(?:address(?:es)?)?|emails|(?:电子)?(?:邮箱|邮件)(?:地址)?)$/;
const nameHeading = /^(?:(?:full|display)?name|姓名|名字|名称)$/;

function countOf(character: string, text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) if (text[at] === character) count++;
  return count;
}

function rowsOf(text: string, delimiter: string): Row[] {
  const rows: Row[] = [];
  let lastLine = 0;
  const keep = (cells: string[], { lines }: { lines: number }): null => {
    // A stray quote is taken as text, and so is all that it swallowed up to the next.
    if (cells.some((cell) => /^"[^"\n]*\n/.test(cell) && cell.includes('@'))) throw new Error(unclosedQuote);
    if (cells.some((cell) => cell.trim())) rows.push({ line: lastLine + 1, cells });
    lastLine = lines;
    return null;
  };
  try {
    parse(text, {
      delimiter,
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      on_record: keep,
    });
  } catch (error) {
    const why = (error as { code?: string }).code === 'CSV_QUOTE_NOT_CLOSED' ? unclosedQuote : messageOf(error);
    throw refusal('invalid', '', `Line ${lastLine + 1} cannot be read as CSV: ${why}`);
  }
  return rows;
}

/** Stricter than a sender's address: a subscriber at a domain with no dot is a typo. */
function personIn(cell = ''): Mailbox | undefined {
  // Excel marks a cell as text with an apostrophe, and text that is copied often brings invisible characters.
  const person = readMailbox(
    cell
      .replace(/\p{Cf}/gu, '')
      .trim()
      .replace(/^'/, ''),
  );
  return person && /@.+\./.test(person.address) ? person : undefined;
}

function columnHeaded(heading: RegExp, { cells }: Row): number {
  return cells.findIndex((cell) => heading.test(cell.toLowerCase().replace(/[^\p{L}]/gu, '')));
}

/** The one that sets the most addresses apart. A bar is also legal inside an address, so ties go to more cells. */
function separatorOf(text: string): string {
  const sample = text.split('\n', rowsSampled).map((line) => line.slice(0, 2000).replaceAll('"', ''));
  const score = (separator: string): number =>
    sample
      .map((line) => line.split(separator))
      .filter((cells) => cells.some(personIn) || columnHeaded(emailHeading, { line: 0, cells }) >= 0)
      .reduce((total, cells) => total + (cells.length > 1 ? 1.5 : 1), 0);
  return separators.reduce((best, separator) => (score(separator) > score(best) ? separator : best));
}

/** The last heading above the first address, or, since a title may hold an address too, the first that has one under it. */
function headerOf(top: Row[]): Row | undefined {
  const hasPerson = ({ cells }: Row): boolean => cells.some(personIn);
  const headsPeople = (column: number, index: number): boolean =>
    column >= 0 && top.slice(index + 1).some(({ cells }) => personIn(cells[column]));
  const firstPerson = top.findIndex(hasPerson);
  const above = firstPerson < 0 ? top : top.slice(0, firstPerson);
  return (
    above.findLast((row) => columnHeaded(emailHeading, row) >= 0) ??
    top.find((row, index) => !hasPerson(row) && headsPeople(columnHeaded(emailHeading, row), index))
  );
}

/** Where the addresses are: under a heading that says so, or else in the only column that has any. */
function layoutOf(rows: Row[]): { email: number; name: number; titles?: Row[]; body: Row[] } {
  const top = rows.slice(0, rowsSampled);
  const header = headerOf(top);
  if (header) {
    const body = rows.slice(rows.indexOf(header) + 1).filter(({ cells }) => String(cells) !== String(header.cells));
    const titles = rows.slice(0, rows.indexOf(header));
    return { email: columnHeaded(emailHeading, header), name: columnHeaded(nameHeading, header), titles, body };
  }
  const [email, other] = new Set(
    top.flatMap(({ cells }) => cells.flatMap((cell, column) => (personIn(cell) ? column : []))),
  );
  if (email === undefined)
    throw refusal('invalid', '', 'No mail address was found; give a CSV file with a column headed "email"');
  if (other !== undefined) {
    throw refusal(
      'invalid',
      '',
      `Columns ${email + 1} and ${other + 1} both hold addresses; head the right one "email"`,
    );
  }
  const start = rows.findIndex(({ cells }) => cells.some((cell) => cell.includes('@')));
  const headings = rows[start - 1];
  return { email, name: headings ? columnHeaded(nameHeading, headings) : -1, body: rows.slice(Math.max(start, 0)) };
}

/** Reads a list as a spreadsheet saves it. A byte order mark decides the encoding, else `charset`, else UTF-8. */
export function readSubscriberCsv(bytes: Buffer, charset?: string): ReadPeople {
  const decoded = decodeBytes(bytes, charset ?? 'utf-8');
  if (/[\uFFFD\0]/.test(decoded)) {
    const fix = 'Save it as "CSV UTF-8", or name its encoding, such as gbk or windows-1252';
    throw refusal('invalid', '', `The file is not text in ${charset ?? 'UTF-8'}. ${fix}`);
  }
  const text = decoded.replace(/\r\n?/g, '\n');
  // The last line may or may not end in a break.
  if (countOf('\n', text.slice(0, -1)) >= limits.csvLines)
    throw refusal('too-large', '', `The file has over ${limits.csvLines} lines`);
  const separator = separatorOf(text);
  if (countOf(separator, text) > limits.csvCells)
    throw refusal('too-large', '', `The file has over ${limits.csvCells} cells; keep only addresses and names`);
  const { email, name, titles = [], body } = layoutOf(rowsOf(text, separator));
  const read: ReadPeople = { people: [], rejected: [] };
  for (const { line } of titles.filter(({ cells }) => cells.some(personIn))) {
    read.rejected.push({ line, reason: 'it is above the header, so its address is taken for part of a title' });
  }
  for (const { line, cells } of body) {
    const person = personIn(cells[email]);
    const given = truncate(cells[email]?.trim() ?? '', 80);
    if (person) read.people.push({ address: person.address, name: cells[name]?.trim() || person.name });
    else read.rejected.push({ line, reason: given ? `"${given}" is not a mail address` : 'it has no address' });
  }
  return read;
}
