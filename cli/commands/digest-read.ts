import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { type Command, InvalidArgumentError } from 'commander';
import { messageOf, refusal } from '../../schemas/errors.js';
import { limits } from '../../schemas/limits.js';
import { duration, toIsoOrNull, toMillis } from '../../schemas/time.js';
import { canonicalZone } from '../../shared/base/schedule/zone.js';
import type { Contents } from '../../shared/features/digest/feeds/document.js';
import type { FeedItems } from '../../shared/features/digest/feeds/item.js';
import type { ListedFeed } from '../../shared/features/digest/feeds/opml.js';
import {
  type DropCounts,
  describeDrops,
  digestDefaults,
  type FieldMapping,
  type Source,
  totalDropped,
} from '../../shared/features/digest/params.js';
import { createDial } from '../../shared/platform/outbound/dial.js';
import { readEnvironment } from '../../shared/platform/runtime/settings.js';
import { checked } from '../arguments.js';
import { type OutputOptions, print } from '../output/print.js';
import { remark, table } from '../output/table.js';
import { count } from '../output/text.js';
import { showTime } from '../output/time.js';

interface ReadOptions extends OutputOptions, Partial<FieldMapping> {
  timezone?: string;
  timeout: string;
  header?: Record<string, string>;
}

function addHeader(text: string, headers: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([\w-]+):(.*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Write it as "Name: value".');
  return { ...headers, [name]: value.trim() };
}

function mappingOf({ items, title, link, published, summary, id }: ReadOptions): FieldMapping | undefined {
  if (title && link) return { items, title, link, published, summary, id };
  if (!(items || title || link || published || summary || id)) return undefined;
  throw refusal('invalid', title ? 'link' : 'title', 'is missing; a JSON API needs both --title and --link');
}

/** Stops one byte past the limit, which is enough to refuse the file. */
async function fileBytes(path: string): Promise<Buffer> {
  try {
    return await buffer(createReadStream(path, { end: limits.feedBytes }));
  } catch (error) {
    throw refusal('invalid', 'source', `the file cannot be read (${messageOf(error)})`);
  }
}

async function contentsOf(location: string, source: Source, timeout: number): Promise<Contents> {
  // Loaded here, so that the other verbs do not pay for the feed libraries.
  const { SourceReader } = await import('../../shared/features/digest/feeds/source-reader.js');
  const { OutboundClient } = await import('../../shared/platform/outbound/client.js');
  const values = readEnvironment(process.env);
  const { BELFRY_OUTBOUND_ALLOW: allow, BELFRY_OUTBOUND_DENY: deny } = values;
  const { BELFRY_OUTBOUND_PROXY: proxy, BELFRY_OUTBOUND_NO_PROXY: noProxy } = values;
  const client = new OutboundClient(createDial({ allow, deny, proxy, noProxy }));
  const reader = new SourceReader(client, { timeout, signal: new AbortController().signal });
  try {
    if (/^[a-z]+:\/\//i.test(location)) return await reader.read({ ...source, url: location });
    return await reader.readBytes(await fileBytes(location), source);
  } finally {
    reader.close();
  }
}

export function describeItems(kept: number, dropped: DropCounts): string {
  const lost = totalDropped(dropped);
  const all = count(kept + lost, 'item');
  return lost > 0 ? `${all}: ${kept} kept, ${lost} dropped (${describeDrops(dropped)}).` : `${all}.`;
}

function printItems(
  options: OutputOptions,
  { items: feedItems, dropped, error }: FeedItems,
  timezone: string | undefined,
): void {
  if (error) throw new Error(error);
  const items = feedItems.map(({ title, link, published }) => ({
    title: title || null,
    link,
    published: toIsoOrNull(published),
  }));
  print(options, { items, dropped }, () => {
    if (items.length === 0) return 'No items.';
    const rows = table(items, {
      PUBLISHED: ({ published }) => showTime(published, timezone),
      TITLE: ({ title }) => remark(title),
      LINK: ({ link }) => link,
    });
    return `${rows}\n\n${describeItems(items.length, dropped)}`;
  });
}

function printFeeds(options: OutputOptions, feeds: ListedFeed[]): void {
  const items = feeds.map(({ name, url }) => ({ title: name || null, link: url, published: null }));
  print(options, { items }, () => {
    const rows = table(items, { FEED: ({ title }) => remark(title), ADDRESS: ({ link }) => link });
    return `${rows}\n\nAn OPML list of ${count(items.length, 'feed')}.`;
  });
}

async function read(location: string, options: ReadOptions): Promise<void> {
  const timezone = options.timezone === undefined ? undefined : canonicalZone(options.timezone);
  const timeout = toMillis(checked('timeout', duration('100ms'), options.timeout));
  const contents = await contentsOf(
    location,
    { timezone, headers: options.header, fields: mappingOf(options) },
    timeout,
  );
  if ('feeds' in contents) printFeeds(options, contents.feeds);
  else printItems(options, contents, timezone);
}

export function registerDigestRead(digest: Command): void {
  digest
    .command('read <source>')
    .description('show what a feed, a JSON API or an OPML list yields, from a URL or a file; needs no server')
    .option('--json', 'print JSON, for scripts')
    .option('--timezone <zone>', 'the zone of dates that name none (default: UTC)')
    .option('--timeout <duration>', 'how long the download may take', digestDefaults.fetchTimeout)
    .option('--header <header>', 'a request header, as "Name: value"; may be repeated', addHeader)
    .option('--items <path>', 'JSON API: the dotted path to the list (default: the reply is the list)')
    .option('--title <path>', "JSON API: the path to an item's title")
    .option('--link <path>', 'JSON API: the path to its link, or an address with paths in braces')
    .option('--published <path>', 'JSON API: the path to its date or Unix time')
    .option('--summary <path>', 'JSON API: the path to its summary')
    .option('--id <path>', 'JSON API: the path to its id')
    .action(read);
}
