import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toIsoOrNull } from '../../schemas/time.js';
import { projectRoot } from '../support/product.js';
import { readBytes, reap, serveDocuments } from '../unit/features/digest/feeds/sources.js';

// Real feeds, read where they lie: their articles are not ours to copy, and their addresses are never requested.
const folder = resolve(projectRoot, '../shared/data/feeds');
const bytesOf = (file: string): Buffer => readFileSync(resolve(folder, file));

interface ExpectedFeed {
  format: string;
  encoding: string;
  itemCount: number;
  first: { title: string | null; link: string; published: string | null };
}

const feeds: Record<string, ExpectedFeed> = JSON.parse(bytesOf('expected.json').toString());
const lists: Record<string, { uniqueFeedCount: number; xmlUrls: string[] }> = JSON.parse(
  bytesOf('opml/expected.json').toString(),
);

test('every feed in the folder has an expectation', () => {
  const files = readdirSync(folder).filter((name) => !['SOURCES.md', 'expected.json', 'opml'].includes(name));
  expect(files.length).toBeGreaterThan(0);
  expect(Object.keys(feeds).sort()).toEqual(files.sort());
});

describe.each(Object.entries(feeds))('%s', (file, { format, encoding, itemCount, first }) => {
  test('gives its count, title, link and date', async () => {
    const type = `application/${format === 'json' ? 'json' : 'xml'}; charset=${encoding}`;
    const { url } = await serveDocuments({
      [`/${file}`]: (response) => response.setHeader('Content-Type', type).end(bytesOf(file)),
    });
    const [{ error, items, dropped } = { items: [] }] = await reap([{ url: `${url}/${file}` }]);

    expect([error, dropped]).toEqual([undefined, {}]);
    expect(items).toHaveLength(itemCount);
    expect(items[0]).toMatchObject({ title: first.title ?? '', link: new URL(first.link, url).href });
    expect(toIsoOrNull(items[0]?.published ?? null)).toBe(first.published && new Date(first.published).toISOString());
    if (first.published) expect(items.filter(({ published }) => published === null)).toEqual([]);
  });

  test('gives its count as a file too', async () => {
    expect(await readBytes(bytesOf(file))).toHaveProperty('items.length', itemCount);
  });
});

// Only read, since harvesting a list would request its feeds.
test.each(Object.entries(lists))('%s lists its feeds', async (file, { uniqueFeedCount, xmlUrls }) => {
  const contents = await readBytes(bytesOf(`opml/${file}`));
  const urls = 'feeds' in contents ? contents.feeds.map(({ url }) => url) : [];
  expect(urls).toHaveLength(uniqueFeedCount);
  expect(urls.slice(0, xmlUrls.length)).toEqual(xmlUrls.map((url) => new URL(url).href));
});
