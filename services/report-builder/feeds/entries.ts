import { hasTimeOfDay, readDate } from './dates.js';
import type { FeedItem } from './item.js';
import { type FeedText, firstText } from './text.js';

/** An item as its format gives it. Each list holds candidates, the best first. */
export interface Entry {
  link: string | undefined;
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

export function itemsOf(entries: Entry[], { timezone, maxItems }: ItemRules): FeedItem[] {
  const linked = entries.flatMap(({ link, dates, ...texts }) =>
    link ? { ...texts, link, ...firstDate(dates, timezone) } : [],
  );
  const items = newest(linked, maxItems).map(({ titles, summaries, ...rest }) => ({
    title: firstText(titles, titleLength),
    ...rest,
    summary: firstText(summaries, summaryLength),
  }));
  // A string cut from a longer one keeps all of it in memory; a copy does not.
  return structuredClone(items);
}
