import { parse } from 'csv-parse/sync';
import { messageOf, refusal } from '../../../schemas/errors.js';
import { limits } from '../../../schemas/limits.js';
import { decodeBytes } from '../../base/decode.js';
import { isAddressHeading, personIn } from './addresses.js';
import { type Row, rowsSampled } from './columns.js';

const separators = [',', ';', '\t', '|', '，'];
const unclosedQuote = 'a quote is never closed';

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

/** The one that sets the most addresses apart. A bar is also legal inside an address, so ties go to more cells. */
function separatorOf(text: string): string {
  const sample = text.split('\n', rowsSampled).map((line) => line.slice(0, 2000).replaceAll('"', ''));
  const score = (separator: string): number =>
    sample
      .map((line) => line.split(separator))
      .filter((cells) => cells.some(personIn) || cells.some(isAddressHeading))
      .reduce((total, cells) => total + (cells.length > 1 ? 1.5 : 1), 0);
  return separators.reduce((best, separator) => (score(separator) > score(best) ? separator : best));
}

/** The rows that are not empty. A byte order mark decides the encoding, else `charset`, else UTF-8. */
export function readCsv(bytes: Buffer, charset?: string): Row[] {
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
  return rowsOf(text, separator);
}
