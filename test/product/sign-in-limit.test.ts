import { expect, test } from 'vitest';
import { limits } from '../../schemas/limits.js';
import { freshEnvironment } from '../support/environment.js';
import { Product } from '../support/product.js';

// The addresses in X-Forwarded-For are only text: every request comes from, and goes to, 127.0.0.1.

async function signIn({ url }: Product, token: string, forwardedFor?: string): Promise<number> {
  const headers: Record<string, string> = forwardedFor ? { 'x-forwarded-for': forwardedFor } : {};
  return (await fetch(`${url}/session`, { method: 'POST', headers, body: JSON.stringify({ token }) })).status;
}

async function useUpTries(server: Product, forwardedFor: (count: number) => string): Promise<void> {
  for (let count = 0; count < limits.failedSignIns; count++) {
    expect(await signIn(server, `wrong-${count}`, forwardedFor(count))).toBe(401);
  }
}

test('wrong tokens shut out no long token and no sign-in link, whatever address they claim', async () => {
  const root = 'c1f7a09be4d2385a6b70d9e13f24c58a';
  const settings = { ...(await freshEnvironment()), BELFRY_TOKEN: root };
  const server = await Product.start(settings);
  await useUpTries(server, (count) => `192.0.2.${count}`);
  expect(await signIn(server, 'wrong', '192.0.2.99')).toBe(429);

  expect(await signIn(server, root)).toBe(200);
  const { token } = await server.call('POST', '/tokens', { name: 'named', role: 'viewer' });
  expect(await signIn(server, token)).toBe(200);
  const [link = ''] = /\S+\/sign-in\/\S+/.exec(server.output) ?? [];
  expect((await fetch(link, { redirect: 'manual' })).headers.get('set-cookie')).toContain('belfry_session=');
});

test('behind trusted proxies, wrong tokens count against the client that sent them', async () => {
  const server = await Product.start({
    ...(await freshEnvironment()),
    BELFRY_TRUSTED_PROXIES: '127.0.0.1, 198.51.100.0/24',
    BELFRY_LOG_LEVEL: 'warn',
  });
  // The client wrote the first entry itself, and the proxies add ports.
  await useUpTries(server, (count) => `203.0.113.${count}, 192.0.2.1:${4000 + count}, 198.51.100.7:${5000 + count}`);
  expect(await signIn(server, 'test-token', '192.0.2.1')).toBe(429);
  expect(await signIn(server, 'test-token', '192.0.2.2, ::ffff:192.0.2.1')).toBe(429);
  expect(await signIn(server, 'test-token', '192.0.2.1, [2001:db8::1]:4000')).toBe(200);
  expect(await signIn(server, 'test-token')).toBe(200);
  const asBearer = (client: string) => server.request('GET', '/jobs', undefined, { 'x-forwarded-for': client });
  expect([(await asBearer('192.0.2.1')).status, (await asBearer('192.0.2.2')).status]).toEqual([429, 200]);
  await expect.poll(() => server.output).toMatch(/"address":"192\.0\.2\.1"/);

  // What is no address counts against the proxy that passed it on.
  await useUpTries(server, (count) => `unknown-${count}`);
  expect(await signIn(server, 'test-token')).toBe(429);
});

test('X-Forwarded-For from a peer that is not trusted does not count', async () => {
  const server = await Product.start({ ...(await freshEnvironment()), BELFRY_TRUSTED_PROXIES: '127.0.0.2' });
  await useUpTries(server, (count) => `192.0.2.${count}, 127.0.0.2`);
  expect(await signIn(server, 'test-token', '192.0.2.99')).toBe(429);
});

test('a trusted proxy that is no address or range, or is everybody, stops the start', async () => {
  for (const entry of ['proxy.example.com', '0.0.0.0/0']) {
    const settings = { ...(await freshEnvironment()), BELFRY_TRUSTED_PROXIES: `127.0.0.1,${entry}` };
    await expect(Product.start(settings)).rejects.toThrow(`BELFRY_TRUSTED_PROXIES: cannot use "${entry}"`);
  }
});
