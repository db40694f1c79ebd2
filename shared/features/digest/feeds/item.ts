import type { DropCounts } from '../params.js';

/** One entry of a feed, as plain text. */
export interface FeedItem {
  /** What its feed knows it by, if anything. */
  id?: string | undefined;
  /** Empty if it has none, as in a microblog. It then has a summary. */
  title: string;
  /** Absolute, and http or https. */
  link: string;
  /** Epoch milliseconds; null if the feed gives no date, or one that cannot be read. */
  published: number | null;
  /** The feed gives no time of day, so `published` is the day's start. */
  isDayOnly?: true | undefined;
  summary: string;
}

/** Each item of a document is in `items`, or counted in `dropped`. */
export interface FeedItems {
  items: FeedItem[];
  dropped: DropCounts;
  /** Why it yielded nothing, if it failed. */
  error?: string;
}

/** What was read from one source. A feed that an OPML list names is a source of its own. */
export interface FetchedSource extends FeedItems {
  /** The name that it was given, else the feed's title, else its host. */
  name: string;
  /** Its address without user, password or query, for telling people which source is meant. */
  where: string;
  /** The `where` of the OPML list that names it, if one does. */
  list?: string | undefined;
  weight: number;
}
