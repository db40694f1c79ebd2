import { messageOf } from '../../../../schemas/errors.js';
import { canonicalJson } from '../../../../schemas/json.js';
import { limits } from '../../../../schemas/limits.js';
import type { OutboundClient } from '../../../platform/outbound/client.js';
import type { Source } from '../params.js';
import type { FetchedSource } from './item.js';
import { httpAddress, publicPart } from './links.js';
import { feedAddress, type ListedFeed } from './opml.js';
import { type FetchOptions, SourceReader } from './source-reader.js';

type ListedSource = Source & Pick<FetchedSource, 'list'>;

interface List {
  source: Source;
  feeds: ListedFeed[];
}

function emptySource({ url, content, name, list, weight = 1 }: ListedSource, title = ''): FetchedSource {
  const address = httpAddress(url);
  const where = address ? publicPart(address) : content ? 'inline content' : 'an unusable address';
  return { name: name || title || address?.host || where, where, list, weight, items: [], dropped: {} };
}

function failed(source: Source, error: string): FetchedSource {
  return { ...emptySource(source), error };
}

async function readOne(reader: SourceReader, source: Source, among: number): Promise<FetchedSource | List> {
  try {
    const contents = await reader.read(source, among);
    if ('feeds' in contents) return { source, feeds: contents.feeds };
    const { title, ...items } = contents;
    return { ...emptySource(source, title), ...items };
  } catch (error) {
    return failed(source, messageOf(error));
  }
}

/** A source given twice would count as two that carry its stories. The first mention holds. */
function distinct(sources: Source[]): Source[] {
  const keys = sources.map(({ url, content, headers, fields }) =>
    canonicalJson({ url: url && feedAddress(url), content, headers, fields }),
  );
  return sources.filter((_source, at) => keys.indexOf(keys[at] ?? '') === at);
}

/** Puts in each list's place the feeds that no other source covers, while there is room. */
function expand(given: Source[], results: (FetchedSource | List)[]): (FetchedSource | ListedSource)[] {
  const taken = new Set(given.map(({ url }) => url && feedAddress(url)));
  let room = Math.max(0, limits.sourcesPerDigest - results.filter((result) => 'items' in result).length);
  return results.flatMap((result): (FetchedSource | ListedSource)[] => {
    if ('items' in result) return [result];
    const { source, feeds } = result;
    const fresh = feeds.filter(({ url }) => !taken.has(url) && taken.add(url));
    const admitted = fresh
      .slice(0, room)
      .map((feed) => ({ ...feed, list: emptySource(source).where, weight: source.weight, timezone: source.timezone }));
    room -= admitted.length;
    const left = fresh.length - admitted.length;
    const overflow = `A digest takes ${limits.sourcesPerDigest} sources, which leaves out ${left} of this list's feeds`;
    return left > 0 ? [...admitted, failed(source, overflow)] : admitted;
  });
}

async function readListed(reader: SourceReader, source: Source, among: number): Promise<FetchedSource> {
  const result = await readOne(reader, source, among);
  return 'items' in result ? result : failed(source, 'It is an OPML list inside another, which is not followed');
}

/**
 * Reads all sources at once, and then the feeds that OPML lists among them name. The answer keeps their order.
 * A source's fault is its `error`; only `signal` makes this reject.
 */
export async function readSources(
  client: OutboundClient,
  sources: Source[],
  options: FetchOptions,
): Promise<FetchedSource[]> {
  const reader = new SourceReader(client, options);
  try {
    const given = distinct(sources);
    const expanded = expand(given, await Promise.all(given.map((source) => readOne(reader, source, given.length))));
    const fetched = await Promise.all(
      expanded.map((each) => ('items' in each ? each : readListed(reader, each, expanded.length))),
    );
    options.signal.throwIfAborted();
    return fetched;
  } finally {
    reader.close();
  }
}
