import { readFileSync } from 'node:fs';

/** For each row of docs/reference/limits.md, by its first cell, a trial that is given the figures of its second. */
export type Cases<Context = void> = Record<string, (figures: Figures, context: Context) => unknown>;
type Figures = [number, number, number];

export const MiB = 2 ** 20;
const units: Record<string, number> = { KiB: 1024, MiB };

function figuresIn(cell: string): Figures {
  const found = [...cell.matchAll(/(\d+(?:,\d{3})*)(?: ([KM]iB))?/g)];
  return found.map(([, digits = '', unit = '']) => Number(digits.replaceAll(',', '')) * (units[unit] ?? 1)) as Figures;
}

const page = readFileSync(new URL('../../docs/reference/limits.md', import.meta.url), 'utf8');
const cells = [...page.matchAll(/^\| (.+?) \| (.+?) \|/gm)].slice(2);
export const rowNames = cells.map(([, what]) => what);
const rows = new Map(cells.map(([, what = '', limit = '']) => [what, figuresIn(limit)]));

export async function tryRow<Context>(cases: Cases<Context>, row: string, context: Context): Promise<void> {
  const [trial, figures] = [cases[row], rows.get(row)];
  if (!trial || !figures) throw new Error(`docs/reference/limits.md has no row "${row}" with a case`);
  try {
    await trial(figures, context);
  } catch (cause) {
    throw new Error(`The row "${row}" does not hold`, { cause });
  }
}

export const text = (length: number) => 'x'.repeat(length);
export const many = <Item>(length: number, make: (index: number) => Item) =>
  Array.from({ length }, (_, index) => make(index));

/** A string whose JSON is this many bytes. */
export const jsonOf = (bytes: number) => text(bytes - 2);
