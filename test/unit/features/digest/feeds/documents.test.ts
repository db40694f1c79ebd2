import { describe, expect, test } from 'vitest';
import { decode } from '../../../../../shared/features/digest/feeds/decode.js';
import type { FetchedSource } from '../../../../../shared/features/digest/feeds/item.js';
import { ParserProcess } from '../../../../../shared/features/digest/feeds/parser-process.js';
import type { FieldMapping, Source } from '../../../../../shared/features/digest/params.js';
import { reap, rss, story } from './sources.js';

async function read(content: string, settings: Source = {}): Promise<FetchedSource | undefined> {
  return (await reap([{ content, ...settings }]))[0];
}

describe('feeds', () => {
  test('a date is marked where it has no time of day', async () => {
    const dates = ['2020-04-06', '2020年4月6日', '2020-04-06 00:00', '1586131200'];
    const feed = rss(...dates.map((date) => `${story}<pubDate>${date}</pubDate>`));
    const items = (await read(feed))?.items ?? [];
    expect(items.map(({ published }) => published)).toEqual(dates.map(() => Date.UTC(2020, 3, 6)));
    expect(items.map(({ isDayOnly }) => isDayOnly)).toEqual([true, true, undefined, undefined]);
  });

  test('RSS', async () => {
    const feed = rss(
      `<title><![CDATA[<b>Bold</b> move]]></title><link>https://a.example/?a=1&amp;b=2</link>
       <pubDate>2020-04-06 08:00</pubDate><description>&lt;p&gt;One&lt;/p&gt;Two</description>`,
      '<guid>https://a.example/2</guid><pubDate>soon</pubDate><description><a href="/c">Comments</a></description><dc:description>Words</dc:description>',
      '<link>https://a.example/no-words</link>',
      '',
      '<title>An id is no path</title><guid>1234</guid>',
      `<title>Too long</title><link>https://a.example/${'x'.repeat(3000)}</link>`,
      '<title>Not the web</title><link>ftp://a.example/4</link>',
    );
    expect(await read(feed, { timezone: 'Asia/Shanghai', weight: 2 })).toEqual({
      name: 'The Wire',
      where: 'inline content',
      weight: 2,
      items: [
        { title: 'Bold move', link: 'https://a.example/?a=1&b=2', published: Date.UTC(2020, 3, 6), summary: 'One Two' },
        { id: 'https://a.example/2', title: '', link: 'https://a.example/2', published: null, summary: 'Words' },
      ],
      dropped: { unreadable: 1, noLink: 2, longLink: 1, noTitle: 1 },
    });
  });

  test('Atom, even when it quotes RSS', async () => {
    const feed = `<!-- not <rss > --><feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://a.example/blog/">
      <entry xml:base="2020/"><title>Vec&lt;T&gt;</title><link rel="edit" href="/edit"/><link href="one"/>
        <updated>2020-04-06T00:00:00Z</updated><summary><![CDATA[Use <rss version="2.0">]]></summary></entry>
      <entry><title type="html">&lt;i&gt;A&lt;/i&gt; &amp;lt; B</title><link href="/two"/>
        <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>x &lt; y</p></div></content></entry></feed>`;
    expect((await read(feed))?.items).toEqual([
      {
        title: 'Vec<T>',
        link: 'https://a.example/blog/2020/one',
        published: Date.UTC(2020, 3, 6),
        summary: 'Use <rss version="2.0">',
      },
      { title: 'A < B', link: 'https://a.example/two', published: null, summary: 'x < y' },
    ]);
  });

  test('RDF', async () => {
    const feed = `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
      xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>Papers</title></channel>
      <item rdf:about="https://a.example/1"><title>One</title><dc:date>2020-04-06</dc:date></item></rdf:RDF>`;
    expect((await read(feed))?.items).toMatchObject([{ link: 'https://a.example/1', published: Date.UTC(2020, 3, 6) }]);
  });

  test('JSON Feed', async () => {
    const items = [{ id: '1', url: '/1', title: 'a <b> c', content_html: `<p>${'x'.repeat(900)}</p>` }];
    const feed = JSON.stringify({ version: 'https://jsonfeed.org/version/1.1', feed_url: 'https://a.example/', items });
    expect((await read(feed))?.items).toEqual([
      { id: '1', title: 'a <b> c', link: 'https://a.example/1', published: null, summary: `${'x'.repeat(499)}…` },
    ]);
  });

  test('one without items has not failed', async () => {
    expect(await read(rss())).toEqual({ name: 'The Wire', where: 'inline content', weight: 1, items: [], dropped: {} });
  });

  test('bytes follow the HTTP charset, then the declaration, then UTF-8', () => {
    const gbk = Buffer.from([0xd6, 0xd0]);
    const declared = (name: string): Buffer =>
      Buffer.concat([Buffer.from(`<?xml version="1.0" encoding="${name}"?>`), gbk]);
    expect(decode(declared('utf-8'), 'text/xml; Charset="GBK"')).toMatch(/中$/);
    expect(decode(declared('gb2312'), 'text/xml; charset=unheard-of')).toMatch(/中$/);
    expect(decode(Buffer.from('中'))).toBe('中');
  });
});

describe('a JSON API', () => {
  const fields: FieldMapping = {
    items: 'data.list',
    title: 't.0',
    link: 'https://a.example/{by}/{id}',
    published: 'at',
  };

  test('keeps every digit, and encodes what goes into a link', async () => {
    const reply = `{"data":{"list":[{"t":["One"],"by":"a/b?中","id":7311234567890123457,"at":1586161726},
      {"t":["No id"],"by":"c"}, null]}}`;
    const link = 'https://a.example/a%2Fb%3F%E4%B8%AD/7311234567890123457';
    expect((await read(reply, { fields }))?.items).toEqual([
      { title: 'One', link, published: 1586161726000, summary: '' },
    ]);
  });

  test('may be a bare list', async () => {
    const harvest = await read('[{"t":"One","u":"https://a.example/?a=b"}]', { fields: { title: 't', link: 'u' } });
    expect(harvest?.items).toMatchObject([{ title: 'One', link: 'https://a.example/?a=b' }]);
  });

  test.each([
    ['no list at "data.list"', '{"data":{}}'],
    ['No item has a title', '{"data":{"list":[{"by":"a","id":1}]}}'],
    ['No item has an http', '{"data":{"list":[{"t":["One"]}]}}'],
    ['not valid JSON', '{"data":'],
    ['nested over 64 deep', '['.repeat(100_000) + ']'.repeat(100_000)],
    ['only for JSON', rss(story)],
  ])('says: %s', async (error, reply) => {
    expect((await read(reply, { fields }))?.error).toContain(error);
  });
});

describe('a bad document', () => {
  test.each([
    ['an HTML page', '<!DOCTYPE html><title>Sign in</title><rss >'],
    ['is empty', ' \n'],
    ['not a feed', 'Too many requests'],
    ['needs a field mapping', '{"items":[]}'],
    ['cannot be read as RSS', '<rss version="2.0"><channel><item><title>Cut o'],
    ['nested too deep', rss('<a>'.repeat(50_000) + '</a>'.repeat(50_000))],
    ['without any feed', '<opml><body><outline text="Notes"/></body></opml>'],
    ['larger than the limit of 10 MiB', rss(story).padEnd(11 * 2 ** 20)],
  ])('is named: %s', async (error, content) => {
    expect(await read(content)).toMatchObject({ items: [], error: expect.stringContaining(error) });
  });

  test('has none of its own entities expanded', async () => {
    const levels = Array.from({ length: 12 }, (_, at) => `<!ENTITY e${at + 1} "${`&e${at};`.repeat(10)}">`);
    const feed = `<!DOCTYPE rss [<!ENTITY e0 "ha">${levels.join('')}]>${rss(story.replace('A story', '&e12;'))}`;
    expect((await read(feed))?.items).toMatchObject([{ title: '&e12;' }]);
  });

  const endless = rss(`${story}<length>4000000000</length>`);

  test('that exhausts the parser does not harm the next', async () => {
    expect(await reap([{ content: endless }, { content: rss(story) }])).toMatchObject([
      { error: expect.stringMatching(/lack of memory|more than 10s/) },
      { items: [{ title: 'A story' }] },
    ]);
  });

  test('is given up when its time has run out', async () => {
    const parser = new ParserProcess(new AbortController().signal, 100);
    await expect(parser.parse('RSS', endless)).rejects.toThrow('It takes more than 100ms to read');
  });
});
