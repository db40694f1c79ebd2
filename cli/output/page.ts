import type { Page } from '../../schemas/messages.js';
import { type OutputOptions, print, printNotice } from './print.js';

export function printPage<Item>(
  options: OutputOptions,
  page: Page<Item>,
  noun: string,
  toTable: (items: Item[]) => string,
): void {
  print(options, page, ({ items }) => (items.length > 0 ? toTable(items) : `No ${noun}.`));
  if (page.nextCursor !== null && !options.json) printNotice(`There are more ${noun}; raise --limit to see them.`);
}
