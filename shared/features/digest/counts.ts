import type { Judged } from './choose.js';
import type { Harvest } from './feeds/item.js';
import { type DropCounts, type DropReason, sumDrops, totalDropped } from './params.js';

/** `items` is how many the documents have: those kept and those dropped. */
export interface ItemCounts {
  items: number;
  kept: number;
  dropped: DropCounts;
}

/** For each source, in order. A story's verdict counts for the item that tells it, and its other items are merged. */
export function countItems(harvests: Harvest[], stories: Judged[]): [Harvest, ItemCounts][] {
  const verdicts = new Map<Harvest, DropCounts & { kept?: number }>(harvests.map((harvest) => [harvest, {}]));
  const add = (source: Harvest, verdict: DropReason | 'kept', amount: number): void => {
    const counts = verdicts.get(source) ?? {};
    counts[verdict] = (counts[verdict] ?? 0) + amount;
  };
  for (const story of stories) {
    add(story.source, story.dropped?.reason ?? 'kept', 1);
    for (const { source, repeats } of story.copies) add(source, 'merged', repeats + Number(source !== story.source));
  }
  return [...verdicts].map(([harvest, { kept = 0, ...dropped }]) => [
    harvest,
    {
      items: harvest.items.length + totalDropped(harvest.dropped),
      kept,
      dropped: sumDrops([harvest.dropped, dropped]),
    },
  ]);
}

export function sumCounts(all: ItemCounts[]): ItemCounts {
  return {
    items: all.reduce((sum, { items }) => sum + items, 0),
    kept: all.reduce((sum, { kept }) => sum + kept, 0),
    dropped: sumDrops(all.map(({ dropped }) => dropped)),
  };
}
