import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { terminal } from '../../../../product/terminal.js';
import { rss, serveDocuments, story } from './sources.js';

const belfry = terminal({});

function fileWith(content: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'belfry-feed-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'feed'), content);
  return join(folder, 'feed');
}

test('shows a file, to a script and to a person', async () => {
  const file = fileWith(
    rss(
      `${story}<pubDate>2020-04-06 08:00</pubDate>`,
      '<link>https://news.example/2</link><description>Words</description>',
      '<title>No link</title>',
    ),
  );
  expect(await belfry.json(`digest read ${file} --timezone Asia/Shanghai`)).toEqual({
    items: [
      { title: 'A story', link: 'https://news.example/1', published: '2020-04-06T00:00:00.000Z' },
      { title: null, link: 'https://news.example/2', published: null },
    ],
    dropped: { noLink: 1 },
  });
  expect(await belfry.ok(`digest read ${file}`)).toMatch(
    /2020-04-06 08:00:00\+00:00 {2}A story {2}https:\/\/news.example\/1\n.*\n\n3 items: 2 kept, 1 dropped \(1 without an http\(s\) link\)\./,
  );
});

test('reads a JSON API through a mapping', async () => {
  const { url, requests } = await serveDocuments({ '/': '{"hits":[{"name":"One","id":7}]}' });
  const shown = await belfry.json(`digest read ${url} --items hits --title name --link /t/{id} --header 'X-Key: k'`);
  expect(shown).toEqual({ items: [{ title: 'One', link: `${url}/t/7`, published: null }], dropped: {} });
  expect(requests[0]?.headers['x-key']).toBe('k');
});

test('shows the feeds of an OPML list without fetching them', async () => {
  const { url, requests } = await serveDocuments({});
  const file = fileWith(`<opml><body><outline text="One" xmlUrl="${url}/one"/></body></opml>`);
  expect(await belfry.ok(`digest read ${file}`)).toContain(`One   ${url}/one`);
  expect(requests).toEqual([]);
});

test('fails with the cause', async () => {
  const { url } = await serveDocuments({ '/hang': () => {} });
  expect(await belfry.fails(`digest read ${url}`)).toContain('404 Not Found');
  expect(await belfry.fails(`digest read ${url}/hang --timeout 200ms`)).toContain('timed out');
  expect(await belfry.fails(`digest read ${fileWith('')}.missing`)).toContain('the file cannot be read');
  expect(await belfry.fails(`digest read ${fileWith(rss('<title>A</title>'))}`)).toContain('no usable item: 1 without');
  expect(await belfry.fails(`digest read ${url} --title name`)).toContain('--link: is missing');
  expect(await belfry.fails(`digest read ${url} --timezone Beijing`)).toContain('did you mean Asia/Shanghai');
});
