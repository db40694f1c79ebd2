import type { AtomFeed, JsonFeed, RdfFeed, RssFeed } from 'feedsmith';
import type { Entry } from './entries.js';
import { baseWithin, firstLink } from './links.js';
import type { FeedText } from './text.js';

// Where each format keeps each thing. A feed that was not fetched has no `address`, so the one it states stands in.

export interface Feed {
  title: FeedText;
  entries: Entry[];
}

type AtomLinks = AtomFeed.Link<string>[] | undefined;

// Aggregators such as Hacker News put a link that reads "Comments" where the summary belongs.
const onlyALink: RegExp = /^<a\s[^<>]*>[^<>]{0,20}<\/a>$/i;

const plain = (value: string | undefined): FeedText => ({ value, kind: 'plain' });
const html = (value: string | undefined): FeedText => ({ value, kind: 'html' });
const unstated = (value: string | undefined): FeedText => ({ value, kind: 'unstated' });

function atomText({ value, type = 'text' }: { value?: string; type?: string } = {}): FeedText {
  if (/html/i.test(type)) return html(value);
  // Content of any other media type is Base64.
  return plain(/^text/i.test(type) || !type.includes('/') ? value : undefined);
}

/** Those of web pages come first. */
function hrefs(links: AtomLinks, relation: string): (string | undefined)[] {
  const isPage = ({ type = 'text/html' }: AtomFeed.Link<string>): number => Number(type.includes('html'));
  const related = (links ?? []).filter(({ rel = 'alternate' }) => rel.toLowerCase() === relation);
  return related.sort((a, b) => isPage(b) - isPage(a)).map(({ href }) => href);
}

/** An id is a link only when it is a whole address: `1234` is not a path. */
function idAsLink(id: string | undefined): string | undefined {
  return firstLink([id], undefined);
}

function channelEntry(item: RssFeed.Item<string> | RdfFeed.Item<string>, id: string | undefined, base?: string): Entry {
  const { title, link, description, atom, content, dc, dcterms, media, xml } = item;
  const pubDate = 'pubDate' in item ? item.pubDate : undefined;
  return {
    link: firstLink([link, ...hrefs(atom?.links, 'alternate'), idAsLink(id)], baseWithin(base, xml?.base)),
    titles: [unstated(title), unstated(dc?.titles?.[0])],
    dates: [pubDate, dc?.dates?.[0], atom?.published, dcterms?.issued?.[0], atom?.updated, dcterms?.modified?.[0]],
    summaries: [
      unstated(description?.replace(onlyALink, '')),
      html(content?.encoded),
      unstated(dc?.descriptions?.[0]),
      unstated(media?.description?.value),
    ],
  };
}

function channelBase(feed: RssFeed.Feed<string> | RdfFeed.Feed<string>, address?: string): string | undefined {
  return baseWithin(address ?? firstLink([...hrefs(feed.atom?.links, 'self'), feed.link], undefined), feed.xml?.base);
}

export function fromRss(feed: RssFeed.Feed<string>, address: string | undefined): Feed {
  const base = channelBase(feed, address);
  const entries = (feed.items ?? []).map((item) =>
    channelEntry(item, item.guid?.isPermaLink === false ? undefined : item.guid?.value, base),
  );
  return { title: unstated(feed.title), entries };
}

export function fromRdf(feed: RdfFeed.Feed<string>, address: string | undefined): Feed {
  const base = channelBase(feed, address);
  const entries = (feed.items ?? []).map((item) => channelEntry(item, item.rdf?.about, base));
  return { title: unstated(feed.title), entries };
}

export function fromAtom(feed: AtomFeed.Feed<string>, address: string | undefined): Feed {
  const stated = firstLink([...hrefs(feed.links, 'self'), ...hrefs(feed.links, 'alternate')], undefined);
  const base = baseWithin(address ?? stated, feed.xml?.base);
  const entries = (feed.entries ?? []).map(
    ({ id, links, title, published, updated, summary, content, dc, media, xml }): Entry => ({
      link: firstLink([...hrefs(links, 'alternate'), idAsLink(id)], baseWithin(base, xml?.base)),
      titles: [atomText(title)],
      dates: [published, updated, dc?.dates?.[0]],
      summaries: [atomText(summary), atomText(content), unstated(media?.groups?.[0]?.description?.value)],
    }),
  );
  return { title: atomText(feed.title), entries };
}

export function fromJsonFeed(feed: JsonFeed.Feed<string>, address: string | undefined): Feed {
  const base = address ?? firstLink([feed.feed_url, feed.home_page_url], undefined);
  const entries = (feed.items ?? []).map(
    (item): Entry => ({
      link: firstLink([item.url, item.external_url, idAsLink(item.id)], base),
      titles: [plain(item.title)],
      dates: [item.date_published, item.date_modified],
      summaries: [plain(item.summary), plain(item.content_text), html(item.content_html)],
    }),
  );
  return { title: plain(feed.title), entries };
}
