import { expect, test } from 'vitest';
import { type FeedText, firstText } from '../../../../../shared/features/digest/feeds/text.js';

test.each<[FeedText['kind'], string, string]>([
  ['plain', 'Vec<T> &amp; <b>a</b>\n < b', 'Vec<T> &amp; <b>a</b> < b'],
  ['html', '<p>One</p><p>t<b>w</b>o<br>three&nbsp;&lt;T&gt;</p>', 'One two three <T>'],
  ['html', '<style>p{}</style><script>go()</script><!-- no --><svg/>Seen', 'Seen'],
  ['unstated', 'Vec<T>, Box<B> and a < b', 'Vec<T>, Box<B> and a < b'],
  ['unstated', 'The <dialog> element', 'The <dialog> element'],
  ['unstated', 'R&D &notes &amp; it&#8217;s', 'R&D &notes & it’s'],
  ['unstated', '<em>New</em>: 5 < 6', 'New: 5 < 6'],
  ['unstated', '<img src="a.png">Caption\u001b', 'Caption'],
])('%s text %j', (kind, value, line) => {
  expect(firstText([{ value, kind }], 100)).toBe(line);
});

test('passes over a candidate without words, and cuts a long one', () => {
  const values = ['<img src="a.png">', `<p>${'word '.repeat(100_000)}</p>`];
  const candidates = values.map((value): FeedText => ({ value, kind: 'html' }));
  expect(firstText(candidates, 12)).toBe('word word w…');
});

test('reads deeply nested markup', () => {
  expect(firstText([{ value: `${'<b>'.repeat(20_000)}Deep`, kind: 'html' }], 100)).toBe('Deep');
});
