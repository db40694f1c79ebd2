import type { ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { limits } from '../../../../../schemas/limits.js';
import { createDial } from '../../../../../shared/platform/outbound/dial.js';
import { type Answer, reap, rss, serveDocuments, story } from './sources.js';

const feed = rss(story);
const hang: Answer = () => {};

function redirectTo(location: string): Answer {
  return (response) => response.writeHead(302, { location }).end();
}

function drip(response: ServerResponse): void {
  const timer = setInterval(() => response.write(' '), 10);
  response.on('close', () => clearInterval(timer));
}

function opml(...urls: string[]): string {
  const outlines = urls.map((url) => `<outline text="Listed" xmlUrl="${url}"/>`).join('');
  return `<opml><body><outline text="Tech"><outline text="Deeper">${outlines}</outline></outline></body></opml>`;
}

describe('fetching', () => {
  test('names each fault without credentials, and goes on', async () => {
    const dead = await serveDocuments({});
    await dead.close();
    const { url } = await serveDocuments({
      '/feed': feed,
      '/loop': redirectTo('/loop?key=hush'),
      '/away': redirectTo('mailto:hush@a.example'),
      '/huge': (response) => response.setHeader('Content-Encoding', 'gzip').end(gzipSync(Buffer.alloc(11 * 2 ** 20))),
    });
    const addresses = [dead.url, ...['/missing', '/loop', '/away', '/huge', '/feed'].map((path) => url + path)];
    const harvests = await reap(addresses.map((each) => ({ url: `${each.replace('//', '//me:hush@')}?key=hush` })));

    expect(harvests.map(({ error }) => error)).toEqual([
      'Could not connect (ECONNREFUSED)',
      'It answered 404 Not Found',
      'It redirects more than 5 times',
      'It redirects, but not to an http:// or https:// address',
      'It is larger than the limit of 10 MiB',
      undefined,
    ]);
    expect(harvests[1]).toMatchObject({ name: new URL(url).host, where: `${url}/missing` });
    expect(JSON.stringify(harvests)).not.toContain('hush');
  });

  test('gives silence, a dripping body and slow redirects one deadline', async () => {
    const { url } = await serveDocuments({
      '/hang': hang,
      '/drip': drip,
      '/hops': (response) => setTimeout(() => response.writeHead(302, { location: '/hops' }).end(), 200),
    });
    const sources = ['/hang', '/drip', '/hops'].map((path) => ({ url: url + path }));
    const errors = (await reap(sources, { timeout: 300 })).map(({ error }) => error);
    expect(errors).toEqual(Array(3).fill('It timed out: no complete reply within 300ms'));
  });

  test('resolves links at the final address, and keeps headers within the origin', async () => {
    const other = await serveDocuments({
      '/blog/feed': rss('<title>1</title><link>one</link>', '<title>2</title><link>#two</link>'),
    });
    const first = await serveDocuments({ '/a': redirectTo('/b'), '/b': redirectTo(`${other.url}/blog/feed?key=hush`) });
    const [harvest] = await reap([{ url: `${first.url}/a`, headers: { 'X-Key': 'hush' } }]);

    expect(harvest?.items.map(({ link }) => link)).toEqual([`${other.url}/blog/one`, `${other.url}/blog/feed#two`]);
    const keys = [...first.requests, ...other.requests].map(({ headers }) => headers['x-key']);
    expect(keys).toEqual(['hush', 'hush', undefined]);
  });

  test('asks the guard at every hop', async () => {
    let deny: string[] = [];
    const other = await serveDocuments({ '/': feed });
    const first = await serveDocuments({
      '/': (response) => {
        deny = ['127.0.0.1'];
        response.writeHead(301, { location: other.url }).end();
      },
    });
    const [harvest] = await reap([{ url: first.url }], {}, (...target) => createDial({ allow: [], deny })(...target));
    expect(harvest?.error).toContain('BELFRY_OUTBOUND_DENY');
    expect(other.requests).toEqual([]);
  });

  test('stops when the run does', async () => {
    const run = new AbortController();
    const { url } = await serveDocuments({ '/': () => run.abort(new Error('Cancelled')) });
    await expect(reap([{ url }], { signal: run.signal })).rejects.toThrow('Cancelled');
  });

  test('asks hundreds of sources at once, and still reads a large one', async () => {
    const small = limits.sourcesPerDigest - 1;
    const held: ServerResponse[] = [];
    const dated = (day: number): string =>
      `<title>A</title><link>https://a.example/${day}</link><pubDate>${1e9 + day * 86_400}</pubDate>`;
    const { url } = await serveDocuments({
      '/large': rss(...Array.from({ length: 1000 }, (_, day) => dated(day))).padEnd(2 ** 21),
      '/small': (response) => {
        if (held.push(response) === small) for (const each of held) each.end(feed);
      },
    });
    const sources = Array.from({ length: small }, (_, at) => ({ url: `${url}/small?${at}` }));
    const [large, ...rest] = await reap([{ url: `${url}/large` }, ...sources]);

    expect(rest.filter(({ items }) => items.length === 1)).toHaveLength(small);
    expect([large?.items.length, large?.dropped]).toEqual([166, { overLimit: 834 }]);
    expect(large?.items.at(-1)?.link).toBe('https://a.example/999');
  });
});

describe('an OPML list', () => {
  test('becomes its feeds, each fetched once, with its weight and zone but not its headers', async () => {
    const { url, requests } = await serveDocuments({
      '/list': opml('/a', '/a#again', '/given', '/list', '/inner', 'gopher://a.example'),
      '/inner': opml('/never'),
      '/a': rss(`${story}<pubDate>2020-04-06 08:00</pubDate>`),
      '/given': feed,
    });
    const list = { url: `${url}/list`, weight: 3, timezone: 'Asia/Shanghai', headers: { 'X-Key': 'hush' } };

    expect(await reap([list, { url: `${url}/given` }, { url: `${url}/given` }])).toMatchObject([
      { name: 'Listed', where: `${url}/a`, list: list.url, weight: 3, items: [{ published: Date.UTC(2020, 3, 6) }] },
      { error: expect.stringContaining('OPML list inside another') },
      { error: expect.stringContaining('not an http://') },
      { name: 'The Wire', weight: 1 },
    ]);
    expect(requests.map((request) => request.url).sort()).toEqual(['/a', '/given', '/inner', '/list']);
    expect(requests.filter(({ headers }) => headers['x-key'])).toHaveLength(1);
  });

  test('stays within the limit on sources, and says what it left out', async () => {
    const { url, requests } = await serveDocuments({ '/feed': feed });
    const urls = Array.from({ length: limits.sourcesPerDigest + 4 }, (_, at) => `${url}/feed?${at}`);
    const harvests = await reap([{ content: feed }, { content: opml(...urls) }]);

    expect(requests).toHaveLength(limits.sourcesPerDigest - 1);
    expect(harvests.flatMap(({ error }) => error ?? [])).toEqual([expect.stringContaining('leaves out 5')]);
  });
});
