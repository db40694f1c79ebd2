import { afterAll, describe, expect, test } from 'vitest';
import { readDocument } from '../../../../../shared/features/digest/feeds/document.js';
import { ParserProcess } from '../../../../../shared/features/digest/feeds/parser-process.js';
import type { FieldMapping } from '../../../../../shared/features/digest/params.js';
import { rss, story } from './sources.js';

const parser = new ParserProcess(new AbortController().signal, 60_000);
afterAll(() => parser.close());

function read(text: string, fields?: FieldMapping) {
  return readDocument(parser, text, { address: 'https://a.example/feed', fields, timezone: 'UTC', maxItems: 100 });
}

const atom = (...entries: string[]) =>
  `<feed xmlns="http://www.w3.org/2005/Atom"><title>A</title>${entries.map((each) => `<entry>${each}</entry>`).join('')}</feed>`;
const rdf = (...items: string[]) =>
  `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
    <channel><title>A</title><items><rdf:Seq><rdf:li rdf:resource="urn:0"/></rdf:Seq></items></channel>
    ${items.map((each, at) => `<item rdf:about="urn:${at}">${each}</item>`).join('')}</rdf:RDF>`;
const jsonFeed = (...items: unknown[]) => JSON.stringify({ version: 'https://jsonfeed.org/version/1.1', items });
const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

describe('a title', () => {
  test.each([
    'Is <script type="module"> ready for everyday use?',
    'Pin the mapping library to <6',
    "If a <b and it's > c, or x < y",
    'The <title>, <br> and <img loading="lazy"> elements',
    '<b> or <strong>?',
    'Why <div> and </div> matter, and <b>...</b> too',
    'Close it with </div>, and write <br/> in XHTML',
    'Why <script>alert(1)</script> still works',
    'Vec<T> & R&D &notes ; <3',
    'Start with <!-- or <?php or <!DOCTYPE html>',
  ])('reads %s however it is written', async (title) => {
    const once = [title, escaped(title), `<![CDATA[${title}]]>`];
    const twice = [escaped(escaped(title)), `<![CDATA[${escaped(title)}]]>`];
    const link = '<link>https://a.example/1</link>';
    const plainly = [...once, ...twice].map((each) => `<title>${each}</title>${link}`);
    const typed = [
      ...once.map((each) => `<title>${each}</title>`),
      ...[...once, ...twice].map((each) => `<title type="html">${each}</title>`),
      `<title type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">${escaped(title)}</div></title>`,
    ];
    const documents: [string, number, FieldMapping?][] = [
      [rss(...plainly), 5],
      [rdf(...plainly), 5],
      [atom(...typed.map((each) => `${each}<link href="/1"/>`)), 9],
      [jsonFeed({ id: '1', url: '/1', title }), 1],
      [JSON.stringify([title, escaped(title)].map((t) => ({ t, l: '/1' }))), 2, { title: 't', link: 'l' }],
    ];
    for (const [text, count, fields] of documents)
      expect((await read(text, fields)).items.map((item) => item.title)).toEqual(Array(count).fill(title));
  });

  test.each([
    ['<b>Kafka</b> at 90ft<sup>2</sup>', 'Kafka at 90ft2'],
    ['Fast <em>and</em> safe', 'Fast and safe'],
    ['The <code><dialog></code> element', 'The <dialog> element'],
    ['<img src="new.gif"><i class="icon"></i>One<br>two<br />three', 'One two three'],
  ])('loses the markup of %s', async (title, text) => {
    expect((await read(rss(`<title>${escaped(title)}</title><link>/1</link>`))).items[0].title).toBe(text);
  });
});

test.each([
  [rss, '<link rel="alternate" type="text/html" href="/1"></link>'],
  [rss, '<link rel="replies" href="/no"/><link href=/1 >'],
  [rss, '<link/><link>/1</link>'],
  [rss, '<link/>https://a.example/1\n<guid>7</guid>'],
  [rss, '<atom:link href="/1"/><enclosure url="/no"/>'],
  [rss, '<guid isPermaLink="true">/1</guid>'],
  [rss, '<guid isPermaLink="false">https://a.example/1</guid>'],
  [rss, '<guid isPermaLink="false">https://a.example/no</guid><enclosure url="/1" type="audio/mpeg" length="9"/>'],
  [rss, '<link>javascript:void(0)</link><media:content url="/1"/>'],
  [rss, '<media:group><media:content url="/1"/></media:group>'],
  [rdf, '<link rdf:resource="/1"/>'],
  [atom, '<id>tag:a,1</id><link rel="enclosure" href="/1"/>'],
  [atom, '<link rel="http://www.iana.org/assignments/relation/alternate" href="/1"/>'],
  [atom, '<content src="/1" type="text/html"/>'],
  [atom, '<link>/1</link>'],
  [atom, '<link href="/1">'],
])('finds the link, case %#', async (format, markup) => {
  const items = [{ title: 'One', link: 'https://a.example/1' }];
  expect(await read(format(`${markup}<title>One</title>`))).toMatchObject({ items });
});

test("finds a JSON Feed's attachment, and counts what is no item", async () => {
  const contents = await read(jsonFeed({ id: '1', title: 'One', attachments: [{ url: '/1.mp3' }] }, {}, null));
  expect([contents.items[0].link, contents.dropped]).toEqual(['https://a.example/1.mp3', { unreadable: 2 }]);
});

test('keeps a bare & in a link, and a host without its scheme', async () => {
  const links = ['/?a=1&copy=2&amp;region=3', 'www.b.example/1'];
  const { items } = await read(rss(...links.map((link) => `<title>A</title><link>${link}</link>`)));
  expect(items.map(({ link }) => link)).toEqual(['https://a.example/?a=1&copy=2&region=3', 'http://www.b.example/1']);
});

test.each([
  '<author>Ann <ann@a.example></author>',
  "<category>it's <5 ms, Vec<T></category>",
  '<description>One<br>two < three</b></description>',
  '<note>a <br> b</p></note>',
  '<description>Never closed',
  '<!-- <item> -->',
])('loses no item to %s', async (markup) => {
  const { items, dropped } = await read(rss(markup + story, story));
  expect([items.map(({ title }) => title), dropped]).toEqual([['A story', 'A story'], {}]);
});

test('ends a title that is never closed at the next field or item', async () => {
  const text = `<rss><channel><title>Feed<item><title>One <b> two<link>/1</link></item><item>${story}</item></channel></rss>`;
  const items = [{ title: 'One <b> two', link: 'https://a.example/1' }, { title: 'A story' }];
  expect(await read(text)).toMatchObject({ title: 'Feed', items });
});

test('keeps the summary after an element that it only names', async () => {
  const summary = 'Load it with <script type="module"> and go on';
  expect((await read(rss(`${story}<description>${escaped(summary)}</description>`))).items[0].summary).toBe(summary);
});

test.each([
  [rss('<title>A</title>', ''), 'It has no usable item: 1 empty or unreadable, 1 without an http(s) link'],
  [atom('<link href="/1"/>'), 'It has no usable item: 1 without a title or text'],
  [jsonFeed({ id: '1', title: 'A' }), 'It has no usable item: 1 without an http(s) link'],
])('a feed with no usable item has failed, case %#', async (text, error) => {
  expect(await read(text)).toMatchObject({ items: [], error });
});
