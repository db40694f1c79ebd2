/** One entry of a feed, as plain text. */
export interface FeedItem {
  /** Empty if it has none, as in a microblog. */
  title: string;
  /** Absolute, and http or https. */
  link: string;
  /** Epoch milliseconds; null if the feed gives no date, or one that cannot be read. */
  published: number | null;
  /** The feed gives no time of day, so `published` is the day's start. */
  isDayOnly?: true | undefined;
  summary: string;
}

/** What one source yielded. A feed that an OPML list names is a source of its own. */
export interface Harvest {
  /** The name that it was given, else the feed's title, else its host. */
  name: string;
  /** Its address without user, password or query, for telling people which source is meant. */
  where: string;
  weight: number;
  items: FeedItem[];
  /** Why it yielded nothing, if it failed. */
  error?: string;
}
