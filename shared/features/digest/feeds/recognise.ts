import type { Format } from './parser-process.js';

const longestPreamble = 64_000;
const commentOrRoot: RegExp =
  /<!--.*?(?:-->|$)|<(?:!doctype\s+(?=html)|[\w.-]{1,32}:)?(rss|feed|rdf|opml|html|body)[\s/>]/gis;

const formatByRoot: Record<string, Format> = { rss: 'RSS', feed: 'Atom', rdf: 'RDF', opml: 'OPML' };

/**
 * Goes by the root element, as servers mislabel feeds and articles quote other formats. The body starts at that
 * element, which leaves behind a server's stray warnings, and a DOCTYPE with any entities that it defines.
 */
export function recognise(text: string): { format: Format | 'JSON'; body: string } {
  const start = text.trimStart();
  if (!start) throw new Error('It is empty');
  if (/^[{[]/.test(start)) return { format: 'JSON', body: start };
  for (const { 1: root, index } of start.slice(0, longestPreamble).matchAll(commentOrRoot)) {
    if (!root) continue;
    const format = formatByRoot[root.toLowerCase()];
    if (!format) throw new Error('It is an HTML page, not a feed');
    return { format, body: start.slice(index) };
  }
  throw new Error('It is not a feed: neither RSS, Atom, RDF, OPML nor JSON');
}
