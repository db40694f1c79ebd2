import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { PdfEdition } from '../../shared/features/reports/pdf/edition.js';
import { renderPdf } from '../../shared/features/reports/pdf/pdf.js';
import { projectRoot } from '../support/product.js';
import { readBytes } from '../unit/features/digest/feeds/sources.js';
import { digest, snapshot } from '../unit/features/reports/pdf/editions.js';

/** What a program of poppler-utils prints about the edition's PDF. */
async function poppler(edition: PdfEdition, program: string, ...args: string[]): Promise<string> {
  const files = program === 'pdftotext' ? ['-', '-'] : ['-'];
  return execFileSync(program, [...args, ...files], { input: await renderPdf(edition), encoding: 'utf8' });
}

const textOf = (edition: PdfEdition) => poppler(edition, 'pdftotext', '-layout');
const pagesOf = async (edition: PdfEdition) => (await textOf(edition)).split('\f').slice(0, -1);
const unspaced = (text: string) => text.replace(/\s/g, '');
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

describe('the text', () => {
  test.each([
    ['oschina-news.xml', 'zh'],
    ['daringfireball.json', 'en'],
    ['iconv-cp1251.xml', 'en'],
  ] as const)('of %s comes back whole, from a small file', async (file, language) => {
    const contents = await readBytes(readFileSync(resolve(projectRoot, '../shared/data/feeds', file)));
    const items = 'items' in contents ? contents.items.slice(0, 15) : [];
    const stories = items.map(({ title, summary }) => ({ title, summary: summary.slice(0, 100) }));
    const edition = digest(stories, '技术早报', language);
    const text = unspaced(await textOf(edition));
    expect(stories.length).toBeGreaterThan(0);
    for (const { title, summary } of stories) expect(text).toContain(unspaced(title + summary));
    expect((await renderPdf(edition)).length).toBeLessThan(250_000);
  });

  test('keeps the code points of each script, of ligatures, and of characters that look alike', async () => {
    const lines = [
      '技术早报：“开源”数据库发布 2.0 版',
      '繁體中文與軟體開發',
      '日本語のテキスト',
      '한국어 뉴스',
      'Zażółć gęślą jaźń, Tiếng Việt',
      'Привет, мир. Καλημέρα',
      'office -> 2x4 2×4',
      '⼀一 ʼ’ ‧・ ❶➊',
      '🚀 👍 👍🏽 👨‍👩‍👧 🇨🇳',
    ];
    const text = await poppler(digest(lines.map((line) => ({ title: line, summary: line }))), 'pdftotext');
    for (const line of lines) expect(text).toContain(`${line}\n${line}\n`);
  });

  test('shows a box for what no font has, and nothing for control characters', async () => {
    const text = await textOf(digest([{ title: 'a שלום b\ud800 c\0\u202e\u200bd\r\ne 𝐟' }]));
    expect(text).toContain('a □□□□ b□ cd e f');
  });

  test('shows boxes past 6,000 different characters', async () => {
    // No font has these, which keeps the test quick.
    const rare = (start: number, count: number) => String.fromCodePoint(...upTo(count).map((n) => 0xf0000 + start + n));
    const text = await textOf(digest([{ summary: `${rare(0, 5900)}早${rare(5900, 100)}晚` }]));
    expect([text.includes('早'), text.includes('晚')]).toEqual([true, false]);
  });

  test('starts no Chinese line with a closing mark, and ends none with an opening one', async () => {
    const stories = upTo(6).map((count) => ({ summary: '字'.repeat(count) + '（中文），好。'.repeat(20) }));
    const lines = (await textOf(digest(stories))).split('\n').map((line) => line.trim());
    expect(lines.filter((line) => line.includes('好')).length).toBeGreaterThan(12);
    expect(lines.filter((line) => /^[），。]|（$/.test(line))).toEqual([]);
  });

  test('stays inside the margins, however long its words', async () => {
    const words = ['W'.repeat(200), `https://example.com/${'x1'.repeat(150)}`, '長'.repeat(200), '！'.repeat(200)];
    const stories = words.map((word) => ({ title: word, summary: word, source: word }));
    const boxes = await poppler(digest(stories, 'M'.repeat(180)), 'pdftotext', '-bbox');
    const edges = [...boxes.matchAll(/x(?:Min|Max)="(.+?)"/g)].map(([, x]) => Number(x));
    expect(Math.min(...edges)).toBeCloseTo(56);
    expect(Math.max(...edges)).toBeLessThan(540);
  });
});

describe('a digest', () => {
  test('is A4, with its title and date in the metadata and its fonts in the file', async () => {
    const edition = digest([{ title: '开源', age: '3小时前', alsoIn: ['甲', '乙'] }], '技术早报', 'zh');
    const info = await poppler(edition, 'pdfinfo', '-isodates');
    expect(info).toMatch(/Title: +技术早报 · 2027-01-04\n.*CreationDate: +2027-01-04T00:00:00Z.*\(A4\)/s);
    const fonts = (await poppler(edition, 'pdffonts')).trim().split('\n').slice(2);
    expect(new Set(fonts.map((font) => /(?:(?:yes|no) +){3}/.exec(font)?.[0].trim()))).toEqual(
      new Set(['yes yes yes']),
    );
    expect(unspaced(await textOf(edition))).toBe(
      '技术早报2027年1月4日星期一·共1条1.开源Example·example.com·3小时前·另见甲、乙技术早报·2027-01-041/1',
    );
  });

  test('links the title and the source, to http and https only', async () => {
    const links = ['https://example.com/新?a=(1)', 'javascript:alert(1)', 'file:///etc/hosts', 'http://example.org/'];
    const listed = await poppler(digest(links.map((link) => ({ link }))), 'pdfinfo', '-url');
    const [first, last] = ['https://example.com/%E6%96%B0?a=%281%29', 'http://example.org/'];
    expect([...listed.matchAll(/Annotation +(\S+)/g)].map(([, url]) => url)).toEqual([first, first, last, last]);
  });

  test('breaks its numbered pages between stories', async () => {
    const stories = upTo(50).map((n) => ({
      title: `Start${n}`,
      summary: 'word '.repeat((n * 37) % 90),
      source: `End${n}`,
    }));
    const pages = await pagesOf(digest(stories));
    const numbers = (page: string, word: string) =>
      [...page.matchAll(RegExp(`${word}(\\d+)`, 'g'))].map(([, n]) => Number(n));
    expect(pages.length).toBeGreaterThan(5);
    expect(pages.flatMap((page) => numbers(page, 'Start'))).toEqual(upTo(50));
    for (const [index, page] of pages.entries()) {
      expect(numbers(page, 'End')).toEqual(numbers(page, 'Start'));
      expect(unspaced(page)).toMatch(RegExp(`2027-01-04${index + 1}/${pages.length}$`));
    }
  });

  test('continues a story that is longer than a page', async () => {
    const words = upTo(1200).map((n) => `w${n}`);
    const pages = await pagesOf(digest([{ summary: words.join(' ') }]));
    expect(pages.map((page) => /w\d/.test(page))).toEqual([true, true]);
    expect(pages.join().match(/w\d+/g)).toEqual(words);
  });
});

describe('a snapshot', () => {
  const linesOf = (page = '') => page.split('\n').map((line) => line.trim().replace(/ +/g, ' '));

  test('has its totals, its troubles, and every group under a header on each page', async () => {
    const pages = await pagesOf(snapshot([null, ...upTo(59).map((n) => `shop${n}`)]));
    expect(linesOf(pages[0]).filter(Boolean).slice(0, 12)).toEqual([
      'Workloads',
      'Monday, 4 January 2027 · Cluster: east',
      '60 workloads, 60 pods · Available 179/180 · CPU 45 cores · Memory 90 GiB',
      'Available counts replicas. CPU and memory are the requests of all desired replicas.',
      'Short of replicas',
      'web-0 (east/shop): 2/3',
      'Pods that are not running',
      'web-0-x7k2p (east/shop): CrashLoopBackOff · 12 restarts',
      'By product and environment',
      'Product · environment Workloads Pods Available CPU (cores) Memory (GiB)',
      '(no product) · prod 1 1 2/3 0.75 1.50',
      'shop1 · prod 1 1 3/3 0.75 1.50',
    ]);
    expect(pages.join().match(/shop\d+/g)).toHaveLength(59);
    expect(pages.map((page) => page.includes('CPU (cores)'))).toEqual([true, true, true]);
  });

  test('that was stored without `mailLines` has its totals and its lists too', async () => {
    const edition = snapshot(['shop']);
    const { mailLines: _mailLines, ...message } = edition.message;
    expect(await textOf({ ...edition, message })).toBe(await textOf(edition));
  });

  test('of an empty cluster has no table', async () => {
    expect(unspaced(await textOf(snapshot([], '日报', 'zh')))).toBe(
      '日报2027年1月4日星期一·集群：east0个工作负载，0个Pod·可用副本0/0·CPU0核·内存0MiBCPU和内存为全部期望副本的请求量之和。日报·2027-01-041/1',
    );
  });
});
