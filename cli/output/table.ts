import { truncate } from '../../schemas/limits.js';
import { oneLine, widthOf } from './text.js';

type Cell = string | number | null | undefined;

const longestRemark = 100;

/** Free text cut to suit a table. Keys and ids are never cut, since people copy them. */
export function remark(text: string | null): Cell {
  return text && truncate(text, longestRemark);
}

export function align(rows: Cell[][]): string {
  const texts = rows.map((row) => row.map((cell) => oneLine(String(cell ?? '-'))));
  const widths: number[] = [];
  for (const row of texts) {
    for (const [column, text] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(text));
  }
  const padded = (text: string, column: number): string => text + ' '.repeat((widths[column] ?? 0) - widthOf(text));
  return texts.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}

/** One row for each item, under the columns' names. */
export function table<Item>(items: Item[], columns: Record<string, (item: Item) => Cell>): string {
  const cellsOf = (item: Item): Cell[] => Object.values(columns).map((cell) => cell(item));
  return align([Object.keys(columns), ...items.map(cellsOf)]);
}

/** One row for each fact that has a value. */
export function facts(values: Record<string, Cell>): string {
  return align(Object.entries(values).filter(([, value]) => value !== null && value !== undefined));
}

export function section(title: string, body: string): string {
  return `${title}:\n${body.replace(/^(?=.)/gm, '  ')}`;
}
