import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { Contents } from '../../../../../shared/features/digest/feeds/document.js';
import type { FetchedSource } from '../../../../../shared/features/digest/feeds/item.js';
import { readSources } from '../../../../../shared/features/digest/feeds/read-sources.js';
import { type FetchOptions, SourceReader } from '../../../../../shared/features/digest/feeds/source-reader.js';
import type { Source } from '../../../../../shared/features/digest/params.js';
import { OutboundClient } from '../../../../../shared/platform/outbound/client.js';
import { createDial, type Dial } from '../../../../../shared/platform/outbound/dial.js';
import { listen } from '../../../platform/outbound/loopback.js';

export type Answer = string | ((response: ServerResponse) => unknown);

const loopbackOnly: Dial = createDial({ allow: ['127.0.0.1'], deny: [] });
const patient: FetchOptions = { timeout: 50_000, signal: new AbortController().signal };

export function reap(
  sources: Source[],
  options: Partial<FetchOptions> = {},
  dial = loopbackOnly,
): Promise<FetchedSource[]> {
  return readSources(new OutboundClient(dial), sources, { ...patient, ...options });
}

export async function readBytes(bytes: Buffer): Promise<Contents> {
  const reader = new SourceReader(new OutboundClient(loopbackOnly), patient);
  return reader.readBytes(bytes, {}).finally(() => reader.close());
}

/** Answers by path, whatever the query. */
export async function serveDocuments(answers: Record<string, Answer>) {
  const requests: { url: string; headers: IncomingHttpHeaders }[] = [];
  const server = createServer(({ url = '', headers }, response) => {
    requests.push({ url, headers });
    const answer = answers[url.replace(/\?.*/, '')];
    if (typeof answer === 'function') answer(response);
    else response.writeHead(answer === undefined ? 404 : 200).end(answer);
  });
  return { ...(await listen(server)), requests };
}

export function rss(...items: string[]): string {
  const body = items.map((item) => `<item>${item}</item>`).join('');
  return `<rss version="2.0"><channel><title>The Wire</title>${body}</channel></rss>`;
}

export const story = '<title>A story</title><link>https://news.example/1</link>';
