import { truncate } from '../../../schemas/limits.js';
import type { FeedItem, FetchedSource } from './feeds/item.js';
import { type Copy, copiesOf } from './fingerprint.js';
import { withoutTracking } from './normalise.js';

/** One piece of news, however many sources carry it. Its text comes from the source with the highest weight. */
export interface Story extends FeedItem {
  source: FetchedSource;
  alsoIn: FetchedSource[];
  /** One for each source, its own first. */
  copies: Copy[];
}

/**
 * Groups copies that share a key, also through a third, but never two of one source: it knows that they differ.
 * Each group, and the copies in it, keep their order.
 */
function grouped(copies: Copy[]): Copy[][] {
  const places = new Map(copies.map((copy, index) => [copy, index]));
  const groups = new Map(copies.map((copy) => [copy, [copy]]));
  const firstWith = new Map<string, Copy>();
  for (const copy of copies) {
    for (const key of copy.keys) {
      if (!firstWith.has(key)) firstWith.set(key, copy);
      const [earlier = [], own = []] = [groups.get(firstWith.get(key) ?? copy), groups.get(copy)];
      if (earlier === own || own.some(({ source }) => earlier.some((other) => other.source === source))) continue;
      earlier.push(...own);
      for (const member of own) groups.set(member, earlier);
    }
  }
  const inOrder = (left: Copy, right: Copy): number => (places.get(left) ?? 0) - (places.get(right) ?? 0);
  return [...new Set(groups.values())].map((group) => group.sort(inOrder));
}

function storyOf(copies: Copy[]): Story {
  const [{ item, source }] = copies as [Copy];
  const dated = copies.find((copy) => copy.item.published !== null)?.item;
  return {
    title: item.title,
    link: withoutTracking(item.link),
    published: dated?.published ?? null,
    isDayOnly: dated?.isDayOnly,
    summary: copies.find((copy) => copy.item.summary)?.item.summary ?? '',
    source,
    alsoIn: copies.slice(1).map((copy) => copy.source),
    copies,
  };
}

/** A short post often has no title, and goes by its first words. */
function titled(item: FeedItem): FeedItem {
  return item.title ? item : { ...item, title: truncate(item.summary, 120), summary: '' };
}

/** Every item is in one story. Those that are not current are kept apart, so that an old copy hides no new one. */
export function storiesIn(
  fetched: FetchedSource[],
  isCurrent: (item: FeedItem, source: FetchedSource) => boolean,
): { current: Story[]; others: Story[] } {
  const copies = fetched
    .toSorted((left, right) => right.weight - left.weight)
    .flatMap((source) => {
      const currentFirst = source.items.toSorted(
        (left, right) => Number(isCurrent(right, source)) - Number(isCurrent(left, source)),
      );
      return copiesOf(source, currentFirst.map(titled));
    });
  return {
    current: grouped(copies.filter(({ item, source }) => isCurrent(item, source))).map(storyOf),
    others: grouped(copies.filter(({ item, source }) => !isCurrent(item, source))).map(storyOf),
  };
}
