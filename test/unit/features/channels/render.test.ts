import { Parser } from 'commonmark';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { split } from '../../../../shared/features/channels/sending/split.js';
import { drivers, outgoing } from './outgoing.js';

const hostile = '<script>x</script> ](http://a.example) <!channel> <@boss> <at user_id="all"></at>\r\n# *b* `c` &lt;';

function render(channel: object, template: string, input: unknown, more = {}) {
  const given = outgoing(channel, template, input, more);
  return drivers().get(given.channel.type).render(given);
}

/** The kinds of thing that a Markdown reader finds, and the words that it shows. */
function readMarkdown(markdown: string) {
  const [kinds, walker] = [new Set<string>(), new Parser().parse(markdown).walker()];
  let words = '';
  for (let step = walker.next(); step; step = walker.next()) {
    kinds.add(step.node.type);
    words += step.node.literal ?? '';
  }
  return { kinds: [...kinds].filter((kind) => !/document|paragraph|text|break/.test(kind)).sort(), words };
}

describe("users' text stays text", () => {
  it('in DingTalk, whatever it holds', () => {
    const pieces = [
      ...'*_`~[]()<>!#-+=|:\\&;. \na1中',
      '**',
      '    ',
      '](',
      'http://a.example',
      '1. ',
      '---',
      '&amp;',
      '\n\n',
    ];
    const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), (parts) => {
      const input = `${parts.join('')}`;
      const [{ markdown }] = render({ type: 'dingtalk' }, '{{ input }}\n\n{{ input }}[.](http://b.example)', input);
      const { kinds, words } = readMarkdown(markdown.text);
      expect(kinds).toEqual(['heading', 'link']);
      expect(words.normalize('NFKC').replace(/\s/g, '')).toBe(`${input.repeat(3)}.`.replace(/\s/g, ''));
    });
    fc.assert(property, { seed: 4, numRuns: 1500 });
  });

  it.each([
    ['slack', undefined],
    ['wecom', undefined],
    ['wecom', 'text'],
    ['feishu', undefined],
    ['feishu', 'text'],
  ])('in %s (%s)', (type, format) => {
    const sent = JSON.stringify(render({ type, format }, '{{ input }}', hostile));
    expect(sent).toContain('script');
    expect(sent).not.toMatch(type === 'feishu' ? /<(at|script)/ : /<(@|at|script)/);
    if (type === 'slack') expect(sent).toContain('&lt;!channel&gt;');
    if (type === 'wecom' && !format) expect(sent).not.toContain('](');
  });

  it('in mail', () => {
    const [{ subject, html, text }] = render(
      { type: 'mail', from: 'a@example.com' },
      '[x](http://a.example/{{ input }})\n{{ input }}',
      hostile,
    );
    expect(subject).toBe(hostile.replace('\r\n', ' '));
    expect(html).not.toMatch(/<(script|at|!channel|@)/);
    expect(html).toContain('&lt;script&gt;x&lt;/script&gt;');
    expect(text).toContain(hostile.replace('\r', ''));
  });
});

describe("the author's markup and mentions", () => {
  const template = '## Head\n**Bold** [link](https://a.example/?x=1&y=2)\n\n- item\n> quote';
  const mention = ['u1', 'all'];

  it('in DingTalk', () => {
    const [{ markdown }] = render({ type: 'dingtalk' }, template, 'T');
    expect(readMarkdown(markdown.text).kinds).toEqual(['block_quote', 'heading', 'item', 'link', 'list', 'strong']);
    expect(render({ type: 'dingtalk', format: 'text' }, template, 'T', { mention })).toEqual([
      {
        msgtype: 'text',
        text: { content: 'T\n\nHead\nBold link ( https://a.example/?x=1&y=2 )\n\n• item\n\n  quote\n\n@u1' },
        at: { atMobiles: [], atUserIds: ['u1'], isAtAll: true },
        msgUuid: expect.any(String),
      },
    ]);
  });

  it('in Slack', () => {
    expect(render({ type: 'slack' }, template, 'T', { mention })).toEqual([
      '*T*\n\n*Head*\n*Bold* <https://a.example/?x=1&amp;y=2|link>\n\n• item\n\n> quote\n\n<@u1> <!channel>',
    ]);
  });

  it('in WeCom, where only text can mention everyone', () => {
    expect(render({ type: 'wecom' }, '**Bold**', 'T', { mention: ['u1'] })).toEqual([
      { content: '#### T\n\n**Bold**\n\n<@u1>' },
    ]);
    expect(render({ type: 'wecom' }, '**Bold**', 'T', { mention: ['13800000000', 'all'] })).toEqual([
      { content: 'T\n\nBold', mentioned_list: ['@all'], mentioned_mobile_list: ['13800000000'] },
    ]);
  });

  it('in Feishu', () => {
    const [{ content }] = render({ type: 'feishu', keyword: 'K' }, 'See [it](https://a.example/)', 'T', {
      mention: ['all'],
    });
    const words = [
      { tag: 'text', text: 'See ' },
      { tag: 'a', text: 'it', href: 'https://a.example/' },
    ];
    expect(content.post.zh_cn).toEqual({ title: 'K · T', content: [words, [{ tag: 'at', user_id: 'all' }]] });
  });
});

describe('a long message', () => {
  it.each([
    ['dingtalk', 20_000, (part) => JSON.stringify(part)],
    ['feishu', 19_900, (part) => JSON.stringify(part)],
    ['wecom', 4096, (part) => part.content],
  ])("keeps each part within %s's bytes, though it is one line", (type, most, measured) => {
    const parts = render({ type }, `{{ input }}${'中"👩‍👧'.repeat(4000)}`, 'T');
    expect(Math.max(...parts.map((part) => Buffer.byteLength(measured(part))))).toBeLessThanOrEqual(most);
    expect(JSON.stringify(parts).match(/👩‍👧/g)).toHaveLength(4000);
  });

  it('loses nothing, and keeps its order', () => {
    const span = fc.record({ text: fc.string({ unit: 'grapheme', minLength: 1, maxLength: 80 }) });
    const line = fc.record({ spans: fc.array(span, { minLength: 1, maxLength: 3 }), startsItem: fc.boolean() });
    const wordsOf = ({ lines }) => lines.flatMap(({ spans }) => spans.map(({ text }) => text)).join('');
    const property = fc.property(
      fc.array(line, { maxLength: 12 }),
      fc.integer({ min: 40, max: 200 }),
      (lines, maxBytes) => {
        const parts = split({ title: 'T', lines }, wordsOf, { maxBytes, sizeOf: (part) => Buffer.byteLength(part) });
        expect(parts.join('')).toBe(wordsOf({ lines }));
        expect(parts.filter((part) => Buffer.byteLength(part) > maxBytes)).toEqual([]);
      },
    );
    fc.assert(property, { seed: 4, numRuns: 200 });
  });
});
