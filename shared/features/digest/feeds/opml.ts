import type { Opml } from 'feedsmith';
import { httpAddress } from './links.js';
import { firstTitle } from './text.js';

export interface ListedFeed {
  /** Empty if the list gives none. */
  name: string;
  url: string;
}

export const nameLength = 100;

function flatten(outlines: Opml.Outline<string>[] = []): Opml.Outline<string>[] {
  return outlines.filter(({ isComment }) => !isComment).flatMap((outline) => [outline, ...flatten(outline.outlines)]);
}

/** The same text for addresses that lead to the same request. One that cannot be fetched stays as it is written. */
export function feedAddress(written: string, base?: string): string {
  const url = httpAddress(written.replace(/^feed:(?=https?:)/i, '').replace(/^feed:/i, 'http:'), base);
  return url?.href.replace(/#.*/, '') ?? written;
}

/** From folders of any depth. An address that is written twice appears once. */
export function listedFeeds({ body }: Opml.Document<string>, address: string | undefined): ListedFeed[] {
  const feeds = new Map<string, ListedFeed>();
  for (const { xmlUrl, title, text } of flatten(body?.outlines)) {
    if (!xmlUrl || feeds.has(xmlUrl)) continue;
    const name = firstTitle([{ value: title ?? text, kind: 'unstated' }], nameLength);
    feeds.set(xmlUrl, { name, url: feedAddress(xmlUrl, address) });
  }
  if (feeds.size === 0) throw new Error('It is an OPML list without any feed');
  return [...feeds.values()];
}
