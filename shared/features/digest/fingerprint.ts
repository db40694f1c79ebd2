import type { FeedItem, FetchedSource } from './feeds/item.js';
import { normalLink, normalTitle, saysEnough, shortHash } from './normalise.js';

/** What an item is recognised by. Each text is the start of a SHA-256, or empty where the item lacks that part. */
export interface Fingerprint {
  source: string;
  id: string;
  link: string;
  title: string;
  summary: string;
  published: number | null;
  /** No other item of its feed has this link. */
  hasOwnLink: boolean;
  /** The title says enough, and no other item of its feed has it. */
  hasOwnTitle: boolean;
}

/** An item of one source. Other sources may have their own copy of its story. */
export interface Copy {
  item: FeedItem;
  source: FetchedSource;
  print: Fingerprint;
  /** Whoever shares one of these carries the same story. */
  keys: string[];
  /** How many more times its feed lists it. */
  repeats: number;
}

export function sourceKey({ where, name }: FetchedSource): string {
  return shortHash(`${where} ${name}`);
}

function counter(values: (string | undefined)[]): (value: string | undefined) => number {
  const counts = new Map<string | undefined, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return (value) => counts.get(value) ?? 0;
}

/** Two items of one feed that share one of these are the same item. */
function repeatKeys({ id, link, title, summary, published, hasOwnTitle }: Fingerprint): string[] {
  if (id) return [`${id} ${link}`, `${id} ${title} ${published}`];
  return [`${link} ${title} ${summary} ${hasOwnTitle ? '' : published}`];
}

/** One copy for each of a source's `items` that repeats no earlier one. */
export function copiesOf(source: FetchedSource, items: FeedItem[]): Copy[] {
  const key = sourceKey(source);
  const withId = counter(items.map(({ id }) => id));
  const copies: Copy[] = [];
  const firstWith = new Map<string, Copy>();
  for (const item of items) {
    const { id, link, title, summary, published } = item;
    const print: Fingerprint = {
      source: key,
      // An id adds nothing if it is the link, or if the feed gives it to many items.
      id: id === link || withId(id) > 2 ? '' : shortHash(id),
      link: shortHash(normalLink(link)),
      title: shortHash(normalTitle(title) || title),
      summary: shortHash(normalTitle(summary)),
      published,
      hasOwnLink: true,
      hasOwnTitle: saysEnough(title),
    };
    const keys = repeatKeys(print);
    const first = keys.map((each) => firstWith.get(each)).find(Boolean);
    const copy = first ?? { item, source, print, keys: [], repeats: 0 };
    if (first) first.repeats++;
    else copies.push(copy);
    for (const each of keys) firstWith.set(each, copy);
  }
  const withLink = counter(copies.map(({ print }) => print.link));
  const withTitle = counter(copies.map(({ print }) => print.title));
  const withBoth = counter(copies.map(({ print }) => print.link + print.title));
  for (const { print, keys } of copies) {
    const { link, title, published } = print;
    print.hasOwnLink = withLink(link) === 1;
    print.hasOwnTitle &&= withTitle(title) === 1;
    keys.push(`${link} ${title} ${published}`);
    if (withBoth(link + title) === 1) keys.push(`${link} ${title}`);
    if (print.hasOwnLink) keys.push(`link ${link}`);
    if (print.hasOwnTitle) keys.push(`title ${title}`);
  }
  return copies;
}

export function exactKey({ id, link, title }: Fingerprint): string {
  return `${id} ${link} ${title}`;
}

/** What an item's feed shows of itself now. */
export interface FeedEvidence {
  /** The `exactKey` of each item. */
  items: Set<string>;
  /** A story that was sent still has its id. Some feeds make new ids for each request. */
  keepsIds: boolean;
  /** With one item, nothing shows whether its link belongs to the story or to the feed. */
  hasOneItem: boolean;
}

/**
 * Whether an item is one that was sent earlier. No single part decides: publishers correct titles, move pages and
 * renew dates, and some number their items by position.
 */
export function isSameStory(sent: Fingerprint, item: Fingerprint, feed: FeedEvidence): boolean {
  const sameLink = sent.link === item.link;
  const sameTitle = sent.title === item.title;
  const sameSummary = sent.summary === item.summary;
  const sameDate = sent.published === item.published;
  const sameKnownSummary = sameSummary && item.summary !== '';
  const sameKnownDate = sameDate && item.published !== null;
  const ownLink = sent.hasOwnLink && item.hasOwnLink;
  const ownTitle = sent.hasOwnTitle && item.hasOwnTitle;
  if (sent.source !== item.source)
    return (sameLink && ownLink) || (sameTitle && ownTitle) || (sameLink && sameTitle && sameDate);

  const sameId = item.id !== '' && sent.id === item.id;
  const newId = !sameId && sent.id !== '' && item.id !== '';
  if (sameId)
    return sameLink || (sameTitle ? ownTitle || sameDate : sameKnownSummary || (sameKnownDate && sameSummary));
  if (newId && feed.items.has(exactKey(sent))) return false;
  if (sameLink && sameTitle && sameDate && sameSummary) return true;
  if (newId && feed.keepsIds) return false;
  if (sameLink && sameTitle) return sameKnownDate || (newId ? ownTitle && sameSummary : ownTitle || sameKnownSummary);
  // A corrected title, unless the page has moved on to other news.
  if (sameLink) return ownLink && (sameKnownDate || (newId ? sameKnownSummary : sameSummary || !feed.hasOneItem));
  // A link that changes, as one with a signature does.
  return sameTitle && sameSummary && (sameKnownDate || (sameDate && ownTitle));
}
