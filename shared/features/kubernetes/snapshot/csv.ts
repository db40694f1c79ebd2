import type { SqlValue } from '../../../platform/store/sql.js';

/** Without it, Excel reads UTF-8 in the machine's own code page. */
export const byteOrderMark = '\uFEFF';

// Where lists are separated by semicolons or tabs, Excel starts a cell after each, in spite of the quotes.
const formulaStart = /(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;

function cell(value: SqlValue | undefined): string {
  if (typeof value !== 'string') return String(value ?? '');
  const text = value.replace(formulaStart, "'");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** One record of RFC 4180, in which no cell is a formula. */
export function csvLine(values: readonly (SqlValue | undefined)[]): string {
  return `${values.map(cell).join(',')}\r\n`;
}
