import { limits } from '../../../schemas/limits.js';
import type { Page } from '../../../schemas/messages.js';

export interface PageRequest<Cursor> {
  limit: number;
  cursor?: Cursor | undefined;
}

/** How many of the first rows, with payloads of these sizes, a page holds. Never none, so that paging moves on. */
export function rowsThatFit(sizes: number[], limit: number): number {
  let bytes = 0;
  for (const [index, size] of sizes.slice(0, limit).entries()) {
    bytes += size;
    if (bytes > limits.pageBytes) return Math.max(index, 1);
  }
  return Math.min(sizes.length, limit);
}

/** Makes a page of rows that were read with a limit one higher, to learn whether more follow. */
export function pageOf<Row, Item>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => string | number,
  present: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(present), nextCursor: last ? String(cursorOf(last)) : null };
}
