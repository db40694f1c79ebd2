import type { Page } from '../../schemas/messages.js';

export interface PageRequest<Cursor> {
  limit: number;
  cursor?: Cursor | undefined;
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
