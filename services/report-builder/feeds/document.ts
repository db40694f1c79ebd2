import type { FieldMapping } from '../../../schemas/digest.js';
import { type ItemRules, itemsOf } from './entries.js';
import { type Feed, fromAtom, fromJsonFeed, fromRdf, fromRss } from './formats.js';
import type { FeedItem } from './item.js';
import { entriesOfApi } from './json-api.js';
import { type ListedFeed, listedFeeds, nameLength } from './opml.js';
import type { ParserProcess } from './parser-process.js';
import { recognise } from './recognise.js';
import { firstText } from './text.js';

/** A feed's items, or the feeds of an OPML list. */
export type Contents = { title: string; items: FeedItem[] } | { feeds: ListedFeed[] };

export interface DocumentRules extends ItemRules {
  /** Where it came from, if it was fetched. */
  address: string | undefined;
  fields: FieldMapping | undefined;
}

async function readJsonFeed(parser: ParserProcess, body: string, address: string | undefined): Promise<Feed> {
  if (!/jsonfeed\.org\\?\/version|"(home_page|feed)_url"/.test(body)) {
    throw new Error('It is JSON, but not a JSON Feed; a JSON API needs a field mapping');
  }
  return fromJsonFeed(await parser.parse('JSON Feed', body), address);
}

export async function readDocument(parser: ParserProcess, text: string, rules: DocumentRules): Promise<Contents> {
  const { address, fields } = rules;
  const { format, body } = recognise(text);
  const contentsOf = ({ title, entries }: Feed): Contents => ({
    title: structuredClone(firstText([title], nameLength)),
    items: itemsOf(entries, rules),
  });
  if (fields) {
    if (format !== 'JSON') throw new Error(`It is ${format}, and a field mapping is only for JSON`);
    return { title: '', items: itemsOf(entriesOfApi(body, fields, address), rules) };
  }
  switch (format) {
    case 'OPML':
      return { feeds: listedFeeds(await parser.parse(format, body), address) };
    case 'RSS':
      return contentsOf(fromRss(await parser.parse(format, body), address));
    case 'RDF':
      return contentsOf(fromRdf(await parser.parse(format, body), address));
    case 'Atom':
      return contentsOf(fromAtom(await parser.parse(format, body), address));
    default:
      return contentsOf(await readJsonFeed(parser, body, address));
  }
}
