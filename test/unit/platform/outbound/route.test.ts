import { describe, expect, it, vi } from 'vitest';
import { createRouter } from '../../../../shared/platform/outbound/route.js';

// A router opens no connection, and these names are resolved by the table below.

const addresses: Record<string, string[]> = {
  'one.test': ['127.0.0.1'],
  'many.test': ['::1', '127.0.0.1', '127.0.0.2'],
  'link-local.test': ['169.254.0.1'],
  'mixed.test': ['fe80::1', '127.0.0.1'],
};

async function resolve(host: string): Promise<string[]> {
  return addresses[host] ?? Promise.reject({ code: 'ENOTFOUND' });
}

function route(host: string, rules: object, resolver = resolve) {
  return createRouter({ allow: [], deny: [], proxy: 'http://127.0.0.1', ...rules }, resolver)(host);
}

describe('with a proxy', () => {
  it.each([
    ['one.test', {}, ['127.0.0.1']],
    ['many.test', { deny: ['127.0.0.1'] }, ['127.0.0.2', '::1']],
    ['many.test', { allow: ['127.0.0.2'] }, ['127.0.0.2']],
    ['one.test', { allow: ['*'], deny: ['127.0.0.2'] }, ['127.0.0.1']],
    ['mixed.test', { allow: ['*'] }, ['127.0.0.1']],
    ['one.test', { allow: ['one.test'] }, ['one.test']],
    ['one.test', { allow: ['one.test'], noProxy: ['127.0.0.2'] }, ['one.test']],
    ['unknown.test', { allow: ['*.test'], deny: ['one.test'] }, ['unknown.test']],
    ['unknown.test', { allow: ['*'], noProxy: ['127.0.0.2'] }, ['unknown.test']],
  ])('%s under %j is asked for as %j', async (host, rules, targets) => {
    expect(await route(host, rules)).toEqual({ isProxied: true, targets });
  });

  it.each([['one.test'], ['*.test'], ['127.0.0.0/8'], ['*']])('the exception %s goes direct', async (rule) => {
    expect(await route('one.test', { allow: ['*'], noProxy: [rule] })).toEqual({
      isProxied: false,
      targets: ['127.0.0.1'],
    });
  });

  it.each([
    ['one.test', { allow: ['one.test'], deny: ['127.0.0.1'] }, 'refused', 'BELFRY_OUTBOUND_DENY'],
    ['one.test', { deny: ['127.0.0.1'], noProxy: ['one.test'] }, 'refused', 'BELFRY_OUTBOUND_DENY'],
    ['unknown.test', { allow: ['*'], deny: ['unknown.test'] }, 'refused', 'BELFRY_OUTBOUND_DENY'],
    ['one.test', { allow: ['many.test'] }, 'refused', 'not in BELFRY_OUTBOUND_ALLOW'],
    ['link-local.test', { allow: ['*'] }, 'refused', 'link-local'],
    ['link-local.test', { allow: ['link-local.test'] }, 'refused', 'link-local'],
    ['0.0.0.0', { deny: ['127.0.0.1'] }, 'refused', 'names no host'],
    ['unknown.test', {}, 'unsent', 'list it in BELFRY_OUTBOUND_ALLOW'],
    ['unknown.test', { allow: ['127.0.0.1'] }, 'unsent', 'list it in BELFRY_OUTBOUND_ALLOW'],
    ['unknown.test', { allow: ['*'], deny: ['127.0.0.1'] }, 'unsent', 'deny those in the proxy instead'],
    // A mail channel's host is not normalised, and a proxy would read this as an address.
    ['0x7f.1', { allow: ['*'] }, 'unsent', 'ENOTFOUND'],
  ])('%s under %j is %s', async (host, rules, stage, words) => {
    await expect(route(host, rules)).rejects.toMatchObject({ stage, message: expect.stringContaining(words) });
  });

  it('an allowed name is left to the proxy while its one look-up hangs, and is judged again after it', async () => {
    let fail = (): void => {};
    const hanging = new Promise<string[]>((_resolve, reject) => {
      fail = () => reject({ code: 'EAI_AGAIN' });
    });
    const resolver = vi.fn(resolve).mockReturnValueOnce(hanging);
    const routeTo = createRouter({ allow: ['*'], deny: [], proxy: 'http://127.0.0.1' }, resolver);
    const byName = { isProxied: true, targets: ['link-local.test'] };
    expect([await routeTo('link-local.test'), await routeTo('link-local.test')]).toEqual([byName, byName]);
    expect(resolver).toHaveBeenCalledOnce();
    fail();
    await expect.poll(() => routeTo('link-local.test').catch(({ stage }) => stage)).toBe('refused');
  });
});
