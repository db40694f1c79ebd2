import { truncate } from '../../../schemas/limits.js';

export interface Row {
  line: number;
  cells: string[];
}

/** Rows under one header. Without a header, there are no headings. */
export interface Section {
  headings: string[];
  rows: Row[];
}

/** How many rows are looked at to find a header or a separator, or to guess what a column holds. */
export const rowsSampled = 200;

const longestHeading = 100;

/** A heading or a word without its letter case, spaces and punctuation. */
export function keyOf(text: string): string {
  return text
    .slice(0, longestHeading)
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** Leaves aside a remark in brackets, and takes a heading in two languages, such as `姓名 Name`. */
export function headingIs(pattern: RegExp, heading: string): boolean {
  if (!heading || heading.length > longestHeading) return false;
  const key = keyOf(heading.replace(/[(（[][^)）\]]*[)）\]]/g, ''));
  const languages = key.match(/\p{Script=Han}+|\P{Script=Han}+/gu) ?? [];
  return pattern.test(key) || (languages.length === 2 && languages.every((part) => pattern.test(part)));
}

/** In the order of the patterns, then from the left. */
export function columnsHeaded(headings: string[], ...patterns: RegExp[]): number[] {
  const found = patterns.flatMap((pattern) =>
    headings.flatMap((heading, column) => (headingIs(pattern, heading) ? column : [])),
  );
  return [...new Set(found)];
}

/** Text that is copied often brings invisible characters. Joiners stay, since some scripts spell with them. */
export function textIn({ cells }: Row, column: number | undefined): string {
  return (cells[column ?? -1] ?? '').replace(/(?![\u200c\u200d])\p{Cf}/gu, '').trim();
}

/** The columns in which some cell passes the test, from the left. */
export function columnsWith(rows: Row[], test: (cell: string) => unknown): number[] {
  const found = new Set<number>();
  for (const { cells } of rows) {
    cells.forEach((cell, column) => {
      if (cell && !found.has(column) && test(cell)) found.add(column);
    });
  }
  return [...found].sort((one, other) => one - other);
}

export function labelOf(headings: string[], column: number): string {
  return truncate(headings[column]?.trim() || `column ${column + 1}`, longestHeading);
}
