import { isRecord } from '../../../../schemas/json.js';
import type { FieldMapping } from '../params.js';
import { type ItemRules, itemsOf } from './entries.js';
import { type Feed, fromAtom, fromJsonFeed, fromRdf, fromRss } from './formats.js';
import type { FeedItems } from './item.js';
import { itemsOfApi, readJson } from './json-api.js';
import { type ListedFeed, listedFeeds, nameLength } from './opml.js';
import type { ParserProcess } from './parser-process.js';
import { recognise } from './recognise.js';
import { repairXml } from './repair.js';
import { firstTitle } from './text.js';

/** A feed's items, or the feeds of an OPML list. */
export type Contents = (FeedItems & { title: string }) | { feeds: ListedFeed[] };

export interface DocumentRules extends ItemRules {
  /** Where it came from, if it was fetched. */
  address: string | undefined;
  fields: FieldMapping | undefined;
}

function contentsOf({ title, entries }: Feed, total: number, rules: ItemRules): Contents {
  return { title: structuredClone(firstTitle([title], nameLength)), ...itemsOf(entries, total, rules) };
}

async function readJsonFeed(parser: ParserProcess, body: string, rules: DocumentRules): Promise<Contents> {
  if (!/jsonfeed\.org\\?\/version|"(home_page|feed)_url"/.test(body)) {
    throw new Error('It is JSON, but not a JSON Feed; a JSON API needs a field mapping');
  }
  // feedsmith leaves out the items that it cannot read.
  const json = readJson(body);
  const total = isRecord(json) && Array.isArray(json.items) ? json.items.length : 0;
  return contentsOf(fromJsonFeed(await parser.parse('JSON Feed', body), rules.address), total, rules);
}

export async function readDocument(parser: ParserProcess, text: string, rules: DocumentRules): Promise<Contents> {
  const { address, fields } = rules;
  const { format, body } = recognise(text);
  if (fields) {
    if (format !== 'JSON') throw new Error(`It is ${format}, and a field mapping is only for JSON`);
    return { title: '', ...itemsOfApi(body, fields, address, rules) };
  }
  if (format === 'JSON' || format === 'JSON Feed') return readJsonFeed(parser, body, rules);
  const { xml, items } = repairXml(body, format);
  switch (format) {
    case 'OPML':
      return { feeds: listedFeeds(await parser.parse(format, xml), address) };
    case 'RSS':
      return contentsOf(fromRss(await parser.parse(format, xml), address), items, rules);
    case 'RDF':
      return contentsOf(fromRdf(await parser.parse(format, xml), address), items, rules);
    case 'Atom':
      return contentsOf(fromAtom(await parser.parse(format, xml), address), items, rules);
  }
}
