import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { digestParamsSchema } from '../../../schemas/digest.js';
import { parse } from '../../../schemas/fields.js';
import { chooseStories } from '../../../services/report-builder/digest/choose.js';
import { marksOf, normalLink, normalTitle, withoutTracking } from '../../../services/report-builder/digest/marks.js';
import { renderDigest } from '../../../services/report-builder/digest/render.js';
import { occasionOf } from '../../../services/report-builder/edition.js';

const plannedAt = Date.parse('2027-03-01T00:00:00Z');
const hour = 3_600_000;

function source(name: string, items: (string | object)[], weight = 1) {
  const filled = items.map((given, index) => ({
    link: `https://${name}.example/${index}`,
    published: plannedAt - hour,
    summary: '',
    ...(typeof given === 'string' ? { title: given } : given),
  }));
  return { name, where: name, weight, items: filled };
}

function choose(harvests, settings = {}, sent = new Map()) {
  return chooseStories(harvests, parse(digestParamsSchema, { sources: 'http://127.0.0.1/', ...settings }), {
    plannedAt,
    sent,
  });
}

const kept = (...given: Parameters<typeof choose>) =>
  choose(...given).flatMap(({ title, dropped }) => (dropped ? [] : title));
const numbered = (name: string, count: number) => Array.from({ length: count }, (_, index) => `${name} ${index}`);

describe('two items are one story', () => {
  it.each([
    ['Kafka 4.0 Released!', ' kafka 4.0 — RELEASED'],
    ['ＡＩ，来了！', 'ai 来了'],
    ['Issue #12: A + B', 'issue 12 a b'],
    ['Café ❤️', 'Cafe\u0301'],
  ])('when titled %s and %s', (one, other) => expect(normalTitle(one)).toBe(normalTitle(other)));

  it('but not when their titles differ in a letter of any script, or in a sign that names a thing', () => {
    const titles = [
      'C++ 26',
      'C# 26',
      'C 26',
      'Go 1.21',
      'Go 12.1',
      '你好世界',
      '再见世界',
      'Привет',
      'Пока',
      'कि',
      'का',
      'が',
      'か',
    ];
    expect(new Set(titles.map(normalTitle)).size).toBe(titles.length);
  });

  it('when their links differ only in tracking or spelling', () => {
    expect(normalLink('http://www.a.example/x/?b=2&utm_source=rss&a=1&fbclid=9#reply3')).toBe(
      normalLink('https://a.example/x?a=1&b=2'),
    );
    const different = ['?id=1', '?id=2', '#v1', '#v2', 'X', 'x'].map((end) => normalLink(`https://a.example/${end}`));
    expect(new Set(different).size).toBe(6);
    expect(withoutTracking('https://a.example/?q=a%20b&UTM_medium=x&flag')).toBe('https://a.example/?q=a%20b&flag');
  });

  it('by SHA-256, and a title of signs alone makes no mark', () => {
    expect(marksOf({ title: 'A b!', link: 'https://a.example/' })[0]).toBe(
      createHash('sha256').update('ab').digest('hex'),
    );
    expect(kept([source('a', ['🎉', '🚀'])])).toEqual(['🎉', '🚀']);
  });

  it('also through a third, and is told by the weightiest source', () => {
    const link = 'https://origin.example/story';
    const harvests = [
      source('a', ['One']),
      source('b', [{ title: 'Two', link }], 2),
      source('c', [{ title: 'one', link, summary: 'S' }]),
    ];
    expect(choose(harvests)).toMatchObject([{ title: 'Two', summary: 'S', alsoIn: [{ name: 'a' }, { name: 'c' }] }]);
  });
});

it('tells an untitled post by its first words, and drops one that has none', () => {
  expect(kept([source('a', [{ title: '', summary: 'Short thought' }, ''])])).toEqual(['Short thought']);
});

describe('a score', () => {
  it('matches whole words in English, and substrings in Chinese', () => {
    const yes = [
      'New AI tools',
      'AI芯片发布',
      'an ai-first plan',
      '国产大模型开源',
      'Modern C++20',
      'On .NET 10',
      'Machine-learning now',
    ];
    const no = ['He said so', 'Air travel', 'Déjàai', 'C# tips', 'Internet'];
    const keywords = ['AI', '大模型', 'C++', 'C', '.NET', 'machine learning'];
    expect(kept([source('a', [...yes, ...no])], { keywords, perSource: 50 }).sort()).toEqual(yes.sort());
  });

  it.each(['AI芯片', 'AI 芯片'])('finds %s with or without a space between the scripts', (keyword) => {
    const yes = ['新款 AI 芯片', '国产AI芯片'];
    expect(kept([source('a', [...yes, 'OpenAI 芯片'])], { keywords: [keyword] })).toEqual(yes);
  });

  it('adds keywords, freshness and other sources, and multiplies by the weight', () => {
    const story = { title: 'Kafka news', summary: 'With Redis', published: plannedAt - 6 * hour };
    const [{ score }] = choose([source('a', [story], 2), source('b', [story])], { keywords: { kafka: 2, redis: 1 } });
    expect(score).toEqual({
      total: 22.5,
      reasons: ['kafka in title +6', 'redis in summary +1.5', 'fresh +1.75', '2 sources +2', 'weight ×2'],
      keywords: ['kafka', 'redis'],
    });
  });

  it('says why each story is dropped, and sends no filler', () => {
    const items = [
      'AI good',
      'AI sent',
      'Plants',
      'AI crypto',
      { title: 'AI old', published: plannedAt - 25 * hour },
      { title: 'AI undated', published: null },
      { title: 'AI yesterday', published: plannedAt - 32 * hour, isDayOnly: true },
      { title: 'AI day before', published: plannedAt - 56 * hour, isDayOnly: true },
    ];
    const sent = new Map([[marksOf({ title: 'ai, sent!', link: 'https://elsewhere.example/' })[0], '2027-02-28']]);
    const judged = choose([source('a', items)], { keywords: { AI: 1, crypto: -2 } }, sent);
    expect(Object.fromEntries(judged.map(({ title, dropped }) => [title, dropped]))).toEqual({
      'AI good': undefined,
      'AI undated': undefined,
      'AI yesterday': undefined,
      'AI day before': 'not within 24h of the planned time',
      'AI sent': 'sent on 2027-02-28',
      Plants: 'under the threshold of 2.5',
      'AI crypto': 'under the threshold of 2.5',
      'AI old': 'not within 24h of the planned time',
    });
  });
});

describe('an edition', () => {
  const many = (...counts: number[]) =>
    counts.map((count, index) => source(`s${index}`, numbered(`s${index}`, count), 10 - index));
  const bySource = (titles: string[]) =>
    [0, 1, 2, 3].map((index) => titles.filter((title) => title.startsWith(`s${index}`)).length);

  it.each([
    [[9, 9, 9, 9], {}, [4, 4, 4, 0]],
    [[20, 2], {}, [6, 2, 0, 0]],
    [[20, 2], { perSource: 3 }, [3, 2, 0, 0]],
    [[2, 1], {}, [2, 1, 0, 0]],
    [[9, 9], { maxItems: 5 }, [4, 1, 0, 0]],
  ])('from sources with %j stories under %j takes %j', (counts, settings, taken) => {
    expect(bySource(kept(many(...counts), settings))).toEqual(taken);
  });

  const rendered = (title: string, items: object[], templates?: object) =>
    renderDigest(
      choose([source('<i>', items)]),
      occasionOf({ key: 'k' }, { title }, plannedAt - hour / 2, 'America/New_York'),
      templates,
    ).message;

  it("is dated in the job's zone, worded in its title's language, and keeps a feed's text as text", () => {
    const item = { title: '<script>x</script> ](a)', link: 'https://a.example/?a=1&b="', summary: '很长'.repeat(200) };
    const { title, mail, lines } = rendered('早报', [item]);
    expect(title).toBe('早报 · 2027-02-28');
    expect(mail.text).toBe(
      `早报\n2027年2月28日星期日 · 共 1 条\n\n1. ${item.title}\n   ${'很长'.repeat(50)}…\n   <i>: https://a.example/?a=1&b=%22\n`,
    );
    expect(mail.html).not.toMatch(/<(script|i)>/);
    expect(mail.html).toContain('href="https://a.example/?a=1&amp;b=%22"');
    expect(lines[0].spans).toEqual([{ text: `1. ${item.title}`, bold: true, link: 'https://a.example/?a=1&b=%22' }]);
    expect(rendered('News', [item]).mail.text).toMatch(/Sunday,? 28 February 2027 · 1 story/);
  });

  it("takes a user's own template", () => {
    const { mail } = rendered('News', [{ title: 'A & B', link: 'https://a.example/' }], {
      html: '<p>{{ items[0].title }} {{ date }}</p>',
    });
    expect([mail.html, mail.text]).toEqual(['<p>A &amp; B 2027-02-28</p>', expect.stringContaining('1. A & B')]);
  });
});
