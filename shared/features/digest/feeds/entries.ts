import { hash } from 'node:crypto';
import { describeDrops, sumDrops } from '../params.js';
import { hasTimeOfDay, readDate } from './dates.js';
import type { FeedItem, FeedItems } from './item.js';
import { firstLink } from './links.js';
import { type FeedText, firstText, firstTitle } from './text.js';

/** An item as its format gives it. Each list holds candidates, the best first. */
export interface Entry {
  id: string | undefined;
  links: string[];
  titles: FeedText[];
  dates: (string | undefined)[];
  summaries: FeedText[];
}

export interface ItemRules {
  timezone: string;
  maxItems: number;
}

const titleLength = 500;
const summaryLength = 500;
const idLength = 500;

function firstDate(dates: Entry['dates'], timezone: string): Pick<FeedItem, 'published' | 'isDayOnly'> {
  for (const date of dates) {
    const published = readDate(date, timezone);
    if (date && published !== null) return hasTimeOfDay(date) ? { published } : { published, isDayOnly: true };
  }
  return { published: null };
}

/** Keeps the order. Not every feed has its newest first. */
function newest<Dated extends Pick<FeedItem, 'published'>>(all: Dated[], count: number): Dated[] {
  if (all.length <= count) return all;
  const kept = new Set(all.toSorted((a, b) => (b.published ?? 0) - (a.published ?? 0)).slice(0, count));
  return all.filter((each) => kept.has(each));
}

function shortId(id: string | undefined): string | undefined {
  return id && id.length > idLength ? hash('sha256', id) : id;
}

/** `total` is how many items the document has, with those that gave no entry. With none usable, it has failed. */
export function itemsOf(entries: Entry[], total: number, { timezone, maxItems }: ItemRules): FeedItems {
  const linked = entries.flatMap(({ links, dates, ...rest }) => {
    const link = firstLink(links);
    return link ? { ...rest, link, ...firstDate(dates, timezone) } : [];
  });
  const admitted = newest(linked, maxItems);
  const items = admitted
    .map(({ id, titles, summaries, ...rest }) => ({
      id: shortId(id),
      title: firstTitle(titles, titleLength),
      ...rest,
      summary: firstText(summaries, summaryLength),
    }))
    .filter(({ title, summary }) => title || summary);
  const noLink = entries.filter(({ links }) => links.length === 0).length;
  const dropped = sumDrops([
    {
      unreadable: total - entries.length,
      noLink,
      longLink: entries.length - linked.length - noLink,
      overLimit: linked.length - admitted.length,
      noTitle: admitted.length - items.length,
    },
  ]);
  if (items.length === 0 && Math.max(total, entries.length) > 0)
    return { items, dropped, error: `It has no usable item: ${describeDrops(dropped)}` };
  // A string cut from a longer one keeps all of it in memory; a copy does not.
  return { items: structuredClone(items), dropped };
}
