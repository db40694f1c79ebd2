import { expect, it } from 'vitest';
import { retryAfter, textOf } from '../../../../shared/platform/outbound/reply.js';

const reply = (headers: Record<string, string>, body = Buffer.of()) => ({
  status: 200,
  headers,
  body,
  truncated: false,
});

it.each([
  ['120', 120_000],
  ['Fri, 01 Jan 2027 00:00:30 GMT', 30_000],
  ['Thu, 31 Dec 2026 00:00:00 GMT', undefined],
  ['99999999999', 86_400_000],
  ['-1', undefined],
  ['soon 2030', undefined],
])('reads Retry-After: %s', (text, delay) => {
  expect(retryAfter(reply({ 'retry-after': text }), Date.UTC(2027, 0))).toBe(delay);
});

it('decodes the character set named, and UTF-8 for an unknown one', () => {
  expect(textOf(reply({ 'content-type': 'text/plain; charset=GBK' }, Buffer.from('b6a9b5a5', 'hex')))).toBe('订单');
  expect(textOf(reply({ 'content-type': 'text/plain; charset=odd' }, Buffer.from('订单')))).toBe('订单');
});
