import { describe, expect, it } from 'vitest';
import { parseJson } from '../../../schemas/json.js';
import { escapeHtml } from '../../../shared/base/templates/html.js';
import { checkTemplate, renderTemplate } from '../../../shared/base/templates/liquid.js';
import { renderLines } from '../../../shared/base/templates/markup.js';

const over = (input: unknown) => ({ scope: { input }, timezone: 'Asia/Shanghai' });
const spansOf = (template: string, input: unknown) => renderLines(template, over(input)).map(({ spans }) => spans);

describe('a template', () => {
  it('keeps every digit, shows objects as JSON, and tells times in its zone', () => {
    const input = parseJson('{"id":9007199254740993,"sum":0.12345678901234567891,"at":"2027-01-01T00:00:00Z"}');
    expect(
      renderTemplate('{{ input.id }} {{ input.sum }} {{ input.at | date: "%H:%M" }}{{ input.no }}', over(input)),
    ).toBe('9007199254740993 0.12345678901234567891 08:00');
    expect(renderTemplate('{{ input }} {{ input | json }}', over([9007199254740993n]))).toBe(
      '[9007199254740993] [9007199254740993]',
    );
  });

  it.each(['{{ input }}', '{% echo input %}', '{% capture kept %}{{ input }}{% endcapture %}{{ kept }}'])(
    'reads no markup and no Liquid in a value: %s',
    (template) => {
      const text = '# **b** [x](http://a.example) {{ 1 }}';
      expect(spansOf(template, text)).toEqual([[{ text }]]);
    },
  );

  it.each([
    ['America/New_York', '2027-01-05', '05 00:00 -0500'],
    ['America/New_York', '2027/1/5 10:00:00', '05 10:00 -0500'],
    ['America/New_York', '2027-03-14T04:00', '14 04:00 -0400'],
    ['America/New_York', '2027-01-05T00:00:00Z', '04 19:00 -0500'],
    ['America/New_York', '1969-07-20', '20 00:00 -0400'],
    ['America/New_York', '2027-01-05 0:30', '05 00:30 -0500'],
    ['America/New_York', '2027-01', '01 00:00 -0500'],
    ['America/Santiago', '2027-09-05', '05 01:00 -0300'],
    ['Asia/Shanghai', '2027-01-05 23:00', '05 23:00 +0800'],
  ])('in %s reads %s as %s', (timezone, input, shown) => {
    expect(renderTemplate('{{ input | date: "%d %H:%M %z" }}', { scope: { input }, timezone })).toBe(shown);
  });

  it('gives filters the text that it captured, and escapes that once', () => {
    const kept = '{% capture kept %}{{ input }}{% endcapture %}';
    expect(spansOf(`${kept}[{{ kept | upcase }}](https://a.example/?q={{ kept | url_encode }})`, 'q&a')).toEqual([
      [{ text: 'Q&A', link: 'https://a.example/?q=q%26a' }],
    ]);
    const html = renderTemplate(
      `${kept}{{ kept }} {% if kept == input %}{{ input }}{% endif %}`,
      over('<&'),
      escapeHtml,
    );
    expect(html).toBe('&lt;&amp; &lt;&amp;');
  });

  it('escapes what follows a capture that a loop broke out of', () => {
    const template = '{% for a in (1..2) %}{% capture kept %}{% break %}{% endcapture %}{% endfor %}{{ input }}';
    expect(renderTemplate(template, over('<'), escapeHtml)).toBe('&lt;');
  });

  it('shows an object as JSON through raw too, and does not blame itself for a value', () => {
    expect(renderTemplate('{{ input | raw }}', over({ a: '<' }), escapeHtml)).toBe('{"a":"<"}');
    expect(() => renderTemplate('{{ input | url_decode }}', over('%ff'))).toThrow('with these values');
  });

  it('links words that hold brackets to an address that holds parentheses', () => {
    expect(spansOf('([[Bug] 12](https://a.example/Kafka_(software)))', null)).toEqual([
      [{ text: '(' }, { text: '[Bug] 12', link: 'https://a.example/Kafka_%28software%29' }, { text: ')' }],
    ]);
  });

  it('lets no value stand in for another, or make a link that is not http', () => {
    expect(JSON.stringify(spansOf('{{ "kept" | slice: 0, 0 }}{{ input }}', '\uFDD09\uFDD1'))).not.toContain('kept');
    expect(spansOf('[x]({{ input }})', 'javascript:alert(1)')).toEqual([[{ text: 'x' }]]);
    expect(spansOf('[x](https://a.example/{{ input }})', 'a b) c')).toEqual([
      [{ text: 'x', link: 'https://a.example/a%20b%29%20c' }],
    ]);
  });

  it.each([
    '{% include "package.json" %}',
    '{% render "package.json" %}',
    '{% layout "x" %}',
    '{{ 1 | nosuch }}',
    '{% if %}',
  ])('is refused for %s', (template) => expect(() => checkTemplate(template)).toThrow('not a usable Liquid template'));

  it('reaches nothing that its values inherit', () => {
    expect(renderTemplate('{{ input.constructor }}{{ input.__proto__ }}', over({}))).toBe('');
  });

  it.each([
    '{% for a in (1..999999999) %}{% endfor %}',
    '{% assign l = (1..9999) %}{% for a in l %}{% for b in l %}{% for c in l %}{% endfor %}{% endfor %}{% endfor %}',
    '{% assign s = "x" %}{% for a in (1..99) %}{% assign s = s | append: s %}{% endfor %}',
    '{% for a in (1..99) %}{% capture s %}{{ s }}{{ s }}x{% endcapture %}{% endfor %}',
    '{% for a in (1..999) %}{{ input }}{% endfor %}',
  ])('is bounded: %s', (template) => {
    expect(() => renderLines(template, over('x'.repeat(1000)))).toThrow(/limit|over 65536 characters/);
  });
});
