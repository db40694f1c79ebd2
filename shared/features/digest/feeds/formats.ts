import type { AtomFeed, JsonFeed, RdfFeed, RssFeed } from 'feedsmith';
import type { Entry } from './entries.js';
import { baseWithin, firstLink, usableLinks } from './links.js';
import type { FeedText } from './text.js';

// Where each format keeps each thing. A feed that was not fetched has no `address`, so the one it states stands in.

export interface Feed {
  title: FeedText;
  entries: Entry[];
}

type AtomLinks = AtomFeed.Link<string>[] | undefined;

// Aggregators such as Hacker News put a link that reads "Comments" where the summary belongs.
const onlyALink: RegExp = /^<a\s[^<>]*>[^<>]{0,20}<\/a>$/i;

const registry = 'http://www.iana.org/assignments/relation/';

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
  const related = (links ?? []).filter(({ rel = 'alternate' }) => rel.toLowerCase().replace(registry, '') === relation);
  return related.sort((a, b) => isPage(b) - isPage(a)).map(({ href }) => href);
}

/** An id is a link only when it is a whole address: `1234` is not a path. */
function idAsLink(id: string | undefined): string | undefined {
  return usableLinks([id], undefined)[0];
}

/** Where an item leads that has no page of its own, as an episode of a podcast. */
function otherLinks(links: AtomLinks, media: RssFeed.Item<string>['media']): (string | undefined)[] {
  const holders = [media, ...(media?.groups ?? [])];
  return [
    ...hrefs(links, 'enclosure'),
    ...holders.flatMap((holder) => [holder?.player, ...(holder?.contents ?? [])]).map((each) => each?.url),
    ...['related', 'via', 'self'].flatMap((relation) => hrefs(links, relation)),
  ];
}

function statedBase(...candidates: (string | undefined)[]): string | undefined {
  return firstLink(usableLinks(candidates, undefined));
}

/** RDF's items have a part of what RSS's have. */
function channelEntry(item: RssFeed.Item<string>, base: string | undefined): Entry {
  const { title, link, guid, pubDate, description, enclosures = [], comments } = item;
  const { atom, content, dc, dcterms, itunes, media, xml } = item;
  const id = guid?.value ?? atom?.id ?? dc?.identifiers?.[0];
  const isPath = guid?.isPermaLink === true && guid.value?.includes('/');
  const permalink = guid?.isPermaLink === false ? undefined : isPath ? guid.value : idAsLink(guid?.value);
  const pages = [link, ...hrefs(atom?.links, 'alternate'), permalink];
  const others = [...enclosures.map(({ url }) => url), ...otherLinks(atom?.links, media), comments, idAsLink(id)];
  return {
    id,
    links: usableLinks([...pages, ...others], baseWithin(base, xml?.base)),
    titles: [
      unstated(title),
      unstated(dc?.titles?.[0]),
      atomText(atom?.title),
      unstated(itunes?.title),
      unstated(media?.title?.value),
    ],
    dates: [pubDate, dc?.dates?.[0], atom?.published, dcterms?.issued?.[0], atom?.updated, dcterms?.modified?.[0]],
    summaries: [
      unstated(description?.replace(onlyALink, '')),
      html(content?.encoded),
      unstated(dc?.descriptions?.[0]),
      unstated(media?.description?.value),
      unstated(itunes?.summary),
    ],
  };
}

function channelBase(feed: RssFeed.Feed<string> | RdfFeed.Feed<string>, address?: string): string | undefined {
  const links = feed.atom?.links;
  return baseWithin(
    address ?? statedBase(...hrefs(links, 'self'), feed.link, ...hrefs(links, 'alternate')),
    feed.xml?.base,
  );
}

export function fromRss(feed: RssFeed.Feed<string>, address: string | undefined): Feed {
  const base = channelBase(feed, address);
  return { title: unstated(feed.title), entries: (feed.items ?? []).map((item) => channelEntry(item, base)) };
}

export function fromRdf(feed: RdfFeed.Feed<string>, address: string | undefined): Feed {
  const base = channelBase(feed, address);
  const entries = (feed.items ?? []).map((item) => channelEntry({ ...item, guid: { value: item.rdf?.about } }, base));
  return { title: unstated(feed.title), entries };
}

export function fromAtom(feed: AtomFeed.Feed<string>, address: string | undefined): Feed {
  const stated = statedBase(...hrefs(feed.links, 'self'), ...hrefs(feed.links, 'alternate'));
  const base = baseWithin(address ?? stated, feed.xml?.base);
  const entries = (feed.entries ?? []).map(
    ({ id, links, title, published, updated, summary, content, dc, media, xml }): Entry => ({
      id,
      links: usableLinks(
        [...hrefs(links, 'alternate'), idAsLink(id), content?.src, ...otherLinks(links, media)],
        baseWithin(base, xml?.base),
      ),
      titles: [atomText(title), unstated(dc?.titles?.[0]), unstated((media?.groups?.[0] ?? media)?.title?.value)],
      dates: [published, updated, dc?.dates?.[0]],
      summaries: [atomText(summary), atomText(content), unstated(media?.groups?.[0]?.description?.value)],
    }),
  );
  return { title: atomText(feed.title), entries };
}

export function fromJsonFeed(feed: JsonFeed.Feed<string>, address: string | undefined): Feed {
  const base = address ?? statedBase(feed.feed_url, feed.home_page_url);
  const entries = (feed.items ?? []).map(
    ({ id, attachments = [], ...item }): Entry => ({
      id,
      links: usableLinks([item.url, item.external_url, idAsLink(id), ...attachments.map(({ url }) => url)], base),
      titles: [plain(item.title)],
      dates: [item.date_published, item.date_modified],
      summaries: [plain(item.summary), plain(item.content_text), html(item.content_html)],
    }),
  );
  return { title: plain(feed.title), entries };
}
