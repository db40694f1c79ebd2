import { describe, expect, it } from 'vitest';
import { createGuard } from '../../../../shared/platform/outbound/guard.js';

const guard = (allow: string[] = [], deny: string[] = []) => createGuard({ allow, deny });

describe('the outbound guard', () => {
  it.each([
    '169.254.0.1',
    '169.254.255.255',
    '::ffff:169.254.1.1',
    '::ffff:a9fe:101',
    '64:ff9b::a9fe:101',
    'FE80::1%eth0',
    'febf::1',
  ])('refuses the link-local %s, even when it is allowed', (address) => {
    expect(guard()('a.test', address)).toMatch('link-local');
    expect(guard(['a.test', '0.0.0.0/0', '::/0'])('a.test', address)).toMatch('link-local');
  });

  it.each(['127.0.0.1', '::1', '10.0.0.1', '169.253.255.255', '169.255.0.0', '2001:db8::1'])('admits %s', (address) => {
    expect(guard()('a.test', address)).toBeUndefined();
  });

  it.each([
    ['127.0.0.0/8', 'a.test', '127.9.9.9', true],
    ['127.0.0.0/8', 'a.test', '::ffff:127.0.0.1', true],
    ['127.0.0.1', 'a.test', '127.0.0.2', false],
    ['[::1]', 'a.test', '0:0:0:0:0:0:0:1', true],
    ['A.Test', 'a.test.', '127.0.0.1', true],
    ['a.test', 'b.a.test', '127.0.0.1', false],
    ['*.a.test', 'c.b.a.test', '127.0.0.1', true],
    ['*.a.test', 'a.test', '127.0.0.1', false],
    ['*.a.test', 'ba.test', '127.0.0.1', false],
    ['*', 'a.test', '127.0.0.1', true],
    ['*', '::1', '::1', true],
    ['bücher.test', 'xn--bcher-kva.test', '127.0.0.1', true],
  ])('matches the rule %s against %s at %s: %s', (rule, host, address, matches) => {
    expect(guard([rule])(host, address)).toBe(matches ? undefined : 'it is not in BELFRY_OUTBOUND_ALLOW');
    expect(guard([], [rule])(host, address)).toBe(matches ? 'it is in BELFRY_OUTBOUND_DENY' : undefined);
  });

  it('lets a denial win', () => {
    expect(guard(['a.test'], ['127.0.0.0/8'])('a.test', '127.0.0.1')).toMatch('DENY');
  });

  it('refuses what is not an address', () => {
    expect(guard()('a.test', '')).toBeDefined();
  });

  it.each([
    '10.0.0.0/33',
    '10.0.0.0/',
    '10.1',
    '10.0.0.*',
    '10.0.0.256',
    'a.test:80',
    'a.test/x',
    'http://a.test',
    '*a.test',
  ])('names the setting that holds the bad rule %s', (rule) =>
    expect(() => guard([], [rule])).toThrow(`BELFRY_OUTBOUND_DENY: cannot use "${rule}"`),
  );
});
