import { DAY } from '../../base/schedule/days.js';
import type { StoredMarks } from '../reports/reports.js';
import type { FetchedSource } from './feeds/item.js';
import { type Copy, exactKey, type FeedEvidence, type Fingerprint, isSameStory, sourceKey } from './fingerprint.js';
import { hashLength } from './normalise.js';
import type { Story } from './stories.js';
import { isGapMark } from './window.js';

/**
 * A run reads at least the editions of this long before the latest one. What is still needed of those that the next
 * run will not read is stored again with the new edition. So memory lasts, and no run reads the whole history.
 */
export const renewAfter: number = 7 * DAY;

/** An undated story may leave its feed and come back. */
const keptWhileUnlisted = 30 * DAY;
const keptWhileSourceFails = 365 * DAY;
const mostRenewed = 20_000;

interface Sent {
  /** Early editions stored only bare hashes, of a title or of a link. */
  print: Fingerprint | string;
  day: string;
  sentAt: number;
  /** When it was last known to be in its feed. */
  seenAt: number;
}

interface Remembered extends Sent {
  storedAt: number;
}

function markOf({ print, day, sentAt, seenAt }: Sent): string {
  const times = [day, sentAt, seenAt];
  if (typeof print === 'string') return [...times, print].join();
  const { source, id, link, title, summary, published, hasOwnLink, hasOwnTitle } = print;
  return [...times, source, id, link, title, summary, published, Number(hasOwnLink), Number(hasOwnTitle)].join();
}

function readMark(mark: string, edition: StoredMarks): Sent {
  const [day = '', sentAt, seenAt, source = '', id = '', link, title = '', summary = '', published, ownLink, ownTitle] =
    mark.split(',');
  if (!sentAt)
    return { print: mark.slice(0, hashLength), day: edition.day, sentAt: edition.plannedAt, seenAt: edition.plannedAt };
  const times = { day, sentAt: Number(sentAt), seenAt: Number(seenAt) };
  if (!link) return { ...times, print: source };
  const flags = { hasOwnLink: ownLink === '1', hasOwnTitle: ownTitle === '1' };
  const print = { source, id, link, title, summary, published: published ? Number(published) : null, ...flags };
  return { ...times, print };
}

function idKey({ source, id }: Fingerprint): string {
  return id && source + id;
}

/** The stories that a job has sent. It serves one run. */
export class Memory {
  private readonly all: Remembered[];
  private readonly byPart = new Map<string, Remembered[]>();
  private readonly listed = new Set<Remembered>();

  /** `editions` come oldest first. What was sent up to `since` counts only for its own source, and for undated items. */
  constructor(
    editions: StoredMarks[] = [],
    private readonly since: number = -Infinity,
  ) {
    const latest = new Map<string, Remembered>();
    for (const edition of editions) {
      for (const mark of edition.marks.filter((each) => !isGapMark(each))) {
        const sent = readMark(mark, edition);
        latest.set(markOf({ ...sent, seenAt: 0 }), { ...sent, storedAt: edition.plannedAt });
      }
    }
    this.all = [...latest.values()];
    for (const sent of this.all) {
      const { print } = sent;
      for (const part of typeof print === 'string' ? [print] : [print.link, print.title, idKey(print)]) {
        if (part && !this.byPart.get(part)?.push(sent)) this.byPart.set(part, [sent]);
      }
    }
  }

  /** The day on which each of the `current` stories was sent, if it was. `others` are the rest of their feeds. */
  recall(current: Story[], others: Story[]): Map<Story, string> {
    const feeds = new Map<FetchedSource, FeedEvidence>();
    const feedOf = (source: FetchedSource): FeedEvidence => {
      const feed = feeds.get(source) ?? { items: new Set(), keepsIds: false, hasOneItem: source.items.length === 1 };
      feeds.set(source, feed);
      return feed;
    };
    for (const { source, print } of [...current, ...others].flatMap(({ copies }) => copies)) {
      feedOf(source).items.add(exactKey(print));
      feedOf(source).keepsIds ||= this.keptItsId(print);
    }
    const days = new Map<Story, string>();
    for (const story of current) {
      for (const sent of story.copies.flatMap((copy) => this.matches(copy, feedOf(copy.source)))) {
        this.listed.add(sent);
        days.set(story, sent.day);
      }
    }
    return days;
  }

  /** What an edition of these stories must store. Call `recall` first. */
  marksFor(
    stories: Story[],
    fetched: FetchedSource[],
    { day, plannedAt }: { day: string; plannedAt: number },
  ): string[] {
    const answering = new Set(fetched.filter(({ items }) => items.length > 0).map(sourceKey));
    const anyFails = fetched.some(({ items }) => items.length === 0);
    const isNeeded = ({ print, seenAt }: Sent): boolean => {
      const isBare = typeof print === 'string';
      if (!isBare && print.published !== null) return seenAt === plannedAt;
      const mayBeListed = isBare ? anyFails : !answering.has(print.source);
      return plannedAt - seenAt < (mayBeListed ? keptWhileSourceFails : keptWhileUnlisted);
    };
    const renewed = this.all
      .filter(({ storedAt }) => storedAt <= plannedAt - renewAfter)
      .map((sent) => (this.listed.has(sent) ? { ...sent, seenAt: plannedAt } : sent))
      .filter(isNeeded)
      .sort((left, right) => right.seenAt - left.seenAt)
      .slice(0, mostRenewed);
    const prints = stories.flatMap(({ copies }) => copies.map(({ print }) => print));
    return [...prints.map((print) => ({ print, day, sentAt: plannedAt, seenAt: plannedAt })), ...renewed].map(markOf);
  }

  private withPart(part: string): Remembered[] {
    return this.byPart.get(part) ?? [];
  }

  /** An id that went to another story is a position in the feed. */
  private keptItsId(item: Fingerprint): boolean {
    return this.withPart(idKey(item)).some(
      ({ print }) => typeof print !== 'string' && exactKey(print) === exactKey(item),
    );
  }

  private matches({ print: item }: Copy, feed: FeedEvidence): Remembered[] {
    const [byLink, byTitle] = [this.withPart(item.link), this.withPart(item.title)];
    const counts = ({ print, sentAt }: Sent): boolean =>
      sentAt > this.since || item.published === null || (typeof print !== 'string' && print.source === item.source);
    const isMatch = (sent: Remembered): boolean => {
      const { print, sentAt } = sent;
      if (typeof print !== 'string') return isSameStory(print, item, feed);
      if (print === item.link) return item.hasOwnLink;
      const wentTogether = byLink.some((other) => other.print === item.link && other.sentAt === sentAt);
      return item.hasOwnTitle || (wentTogether && (item.published ?? sentAt) <= sentAt);
    };
    return [...byLink, ...byTitle, ...this.withPart(idKey(item))].filter((sent) => counts(sent) && isMatch(sent));
  }
}
