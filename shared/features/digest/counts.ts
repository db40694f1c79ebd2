import type { ScoredStory } from './choose.js';
import type { FetchedSource } from './feeds/item.js';
import { type DropCounts, type DropReason, sumDrops, totalDropped } from './params.js';

/** `items` is how many the documents have: those kept and those dropped. */
export interface ItemCounts {
  items: number;
  kept: number;
  dropped: DropCounts;
}

/** For each source, in order. A story's outcome counts for its main item, and its other items are merged. */
export function countItems(fetched: FetchedSource[], stories: ScoredStory[]): [FetchedSource, ItemCounts][] {
  const outcomes = new Map<FetchedSource, DropCounts & { kept?: number }>(
    fetched.map((fetchedSource) => [fetchedSource, {}]),
  );
  const add = (source: FetchedSource, outcome: DropReason | 'kept', amount: number): void => {
    const counts = outcomes.get(source) ?? {};
    counts[outcome] = (counts[outcome] ?? 0) + amount;
  };
  for (const story of stories) {
    add(story.source, story.dropped?.reason ?? 'kept', 1);
    for (const { source, repeats } of story.copies) add(source, 'merged', repeats + Number(source !== story.source));
  }
  return [...outcomes].map(([fetchedSource, { kept = 0, ...dropped }]) => [
    fetchedSource,
    {
      items: fetchedSource.items.length + totalDropped(fetchedSource.dropped),
      kept,
      dropped: sumDrops([fetchedSource.dropped, dropped]),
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
