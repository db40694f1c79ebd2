import { expect } from 'vitest';
import type { Product } from '../support/product.js';
import { accepted, bothSides, type Request, refused } from './requests.js';
import { type Cases, many, text } from './table.js';

let made = 0;
const token = (more: object = {}): Request => ['POST', '/tokens', { name: `t${made++}`, role: 'viewer', ...more }];
const names = (count: number) => many(count, (index) => `n${index}.`);

/** In this order: the last two leave the server full, and shut. */
export const tokenCases: Cases<Product> = {
  "A token's name; its prefixes; its grants of each kind": async ([length, prefixes, grants], server) => {
    await bothSides(server, [length, 20_000], /at most/, (size) => token({ name: text(size) }));
    await bothSides(server, [prefixes, 20_000], /at most/, (size) => token({ prefixes: names(size) }));
    await bothSides(server, [grants, 20_000], /at most/, (size) => token({ secrets: names(size) }));
  },
  'Tokens that are not revoked': async ([most], server) => {
    const { items } = await server.call('GET', '/tokens');
    for (let count = items.length; count < most; count++) await accepted(server, token());
    await refused(server, token(), /revoke some/);
    await server.call('DELETE', `/tokens/${items[0].id}`);
  },
  'Wrong tokens from one address': async ([most], server) => {
    const named = await server.issue({ name: 'named', role: 'viewer' });
    const signIn = async (guess: string) =>
      (await fetch(`${server.url}/session`, { method: 'POST', body: JSON.stringify({ token: guess }) })).status;
    for (let count = 0; count < most; count++) expect(await signIn(`guess-${count}`)).toBe(401);
    expect([await signIn('guess'), await signIn('test-token')]).toEqual([429, 429]);
    expect((await server.request('GET', '/jobs', undefined, { authorization: 'Bearer guess' })).status).toBe(429);
    expect([(await named('GET', '/jobs')).status, (await server.request('GET', '/jobs')).status]).toEqual([200, 200]);
  },
};
