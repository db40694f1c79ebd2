import { once } from 'node:events';
import { request as open } from 'node:http';
import { expect } from 'vitest';
import type { Product } from '../support/product.js';

export type Request = [method: string, path: string, body?: unknown, headers?: Record<string, string>];

export async function accepted(server: Product, request: Request) {
  const { status, body } = await server.request(...request);
  expect(status, body.detail).toBeLessThan(300);
  return body;
}

export async function refused(server: Product, request: Request, words: RegExp): Promise<void> {
  const { status, body } = await server.request(...request);
  expect([400, 413]).toContain(status);
  expect(body.detail).toMatch(words);
}

/** Takes the limit itself, and refuses both the next size and one far above. */
export async function bothSides(
  server: Product,
  [most, far]: [number, number],
  words: RegExp,
  make: (size: number) => Request,
) {
  await accepted(server, make(most));
  for (const size of [most + Math.sign(far - most), far]) await refused(server, make(size), words);
}

/** Stopped, so that no trial sets work going. */
export const job = (definition: object, key = 'a'): Request => [
  'POST',
  '/apply',
  { jobs: [{ key, handler: 'echo', stopped: true, ...definition }] },
];

export const command = (type: string, data: object): Request => ['POST', `/jobs/a/${type}`, data];

/** The status for a body of this length, none of which is sent: the refusal must not wait for it. */
export async function announce(server: Product, path: string, bytes: number): Promise<number> {
  const headers = { authorization: 'Bearer test-token', 'content-type': 'text/plain', 'content-length': bytes };
  const request = open(`${server.url}/api/v1${path}`, { method: 'POST', headers });
  request.flushHeaders();
  const [{ statusCode }] = await once(request, 'response');
  request.destroy();
  return statusCode;
}
