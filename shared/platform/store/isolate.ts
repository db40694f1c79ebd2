import { StoreError } from './store.js';

/**
 * Works on a whole batch, and if that throws, on ever smaller parts until the items at fault stand alone and go to
 * `onFault`. A fault of the database is nobody's, and is thrown.
 */
export async function isolatingFaults<Item, Result>(
  items: Item[],
  work: (items: Item[]) => Promise<Result[]>,
  onFault: (item: Item, error: unknown) => Promise<Result[]>,
): Promise<Result[]> {
  try {
    return await work(items);
  } catch (error) {
    const [first] = items;
    if (error instanceof StoreError || first === undefined) throw error;
    if (items.length === 1) return onFault(first, error);
    const middle = items.length >> 1;
    const head = await isolatingFaults(items.slice(0, middle), work, onFault);
    return head.concat(await isolatingFaults(items.slice(middle), work, onFault));
  }
}
