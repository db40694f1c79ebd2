import { afterEach, expect, test, vi } from 'vitest';
import { describeFailure } from '../../../cli/failure.js';
import { Api } from '../../../sdk/node/api.js';

afterEach(() => void vi.unstubAllGlobals());

const cutOff = (): ReadableStream => new ReadableStream({ pull: (stream) => stream.error(new Error('closed')) });
const diskFull = { code: 'unavailable', detail: 'SQLite: database or disk is full' };

test.each<[string, () => Promise<Response>, boolean]>([
  ['no connection', () => Promise.reject(new Error('connect ECONNREFUSED')), true],
  ['an answer that is cut off', async () => new Response(cutOff()), false],
  ["a proxy's 503", async () => new Response('', { status: 503 }), true],
  ["Belfry's own 503", async () => Response.json(diskFull, { status: 503 }), false],
])('after %s, the address is doubted or not', async (_name, answer, isDoubted) => {
  vi.stubGlobal('fetch', answer);
  const error = await new Api('http://127.0.0.1', 'token').get('/jobs').catch((thrown: unknown) => thrown);
  expect(error).toMatchObject({ code: 'unavailable' });
  expect(describeFailure(error).includes('BELFRY_URL')).toBe(isDoubted);
});
