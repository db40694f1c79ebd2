import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { parseJson } from '../../schemas/json.js';
import type { RunMessage } from '../../schemas/messages.js';

export interface Received {
  url: string;
  headers: IncomingHttpHeaders;
  text: string;
  run: RunMessage;
  at: number;
}

/** A loopback server for `http` jobs to call. It keeps its own record of what it was asked. */
export async function startTarget(
  answer: (call: Received, response: ServerResponse) => unknown = (_call, response) => response.end('{}'),
) {
  const calls: Received[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const isForm = request.headers['content-type']?.includes('urlencoded');
    const run = parseJson((!isForm && body) || '{}') as RunMessage;
    const call = { url: String(request.url), headers: request.headers, text: body, run, at: Date.now() };
    calls.push(call);
    answer(call, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, calls, close };
}
