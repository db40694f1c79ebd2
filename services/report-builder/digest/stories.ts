import { truncate } from '../../../schemas/limits.js';
import type { FeedItem, Harvest } from '../feeds/item.js';
import { marksOf, withoutTracking } from './marks.js';

/** One piece of news, however many sources carry it. It is told in the words of the weightiest. */
export interface Story extends FeedItem {
  source: Harvest;
  alsoIn: Harvest[];
  /** Those of every copy. */
  marks: string[];
}

interface Copy {
  item: FeedItem;
  source: Harvest;
  marks: string[];
}

/** Groups copies that share a mark, also through a third. Each group, and the copies in it, keep their order. */
function grouped(copies: Copy[]): Copy[][] {
  const leaders = copies.map((_copy, index) => index);
  const leaderOf = (index: number): number => {
    let leader = index;
    while (leaders[leader] !== leader) leader = leaders[leader] ?? leader;
    leaders[index] = leader;
    return leader;
  };
  const firstWith = new Map<string, number>();
  for (const [index, { marks }] of copies.entries()) {
    for (const mark of marks) {
      const both = [leaderOf(index), leaderOf(firstWith.get(mark) ?? index)];
      leaders[Math.max(...both)] = Math.min(...both);
      if (!firstWith.has(mark)) firstWith.set(mark, index);
    }
  }
  const groups = new Map<number, Copy[]>();
  for (const [index, copy] of copies.entries()) {
    const group = groups.get(leaderOf(index));
    if (group) group.push(copy);
    else groups.set(index, [copy]);
  }
  return [...groups.values()];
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
    alsoIn: [...new Set(copies.map((copy) => copy.source))].slice(1),
    marks: [...new Set(copies.flatMap(({ marks }) => marks))],
  };
}

/** A short post often has no title, and goes by its first words. */
function titled(item: FeedItem): FeedItem[] {
  return item.title ? [item] : item.summary ? [{ ...item, title: truncate(item.summary, 120), summary: '' }] : [];
}

/** The stories among the items that `admits`. */
export function storiesIn(harvests: Harvest[], admits: (item: FeedItem) => boolean): Story[] {
  const copies = harvests
    .toSorted((left, right) => right.weight - left.weight)
    .flatMap((source) =>
      source.items
        .flatMap(titled)
        .filter(admits)
        .map((item) => ({ item, source, marks: marksOf(item) })),
    );
  return grouped(copies).map(storyOf);
}
