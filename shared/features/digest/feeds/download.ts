import { STATUS_CODES } from 'node:http';
import { formatDuration } from '../../../../schemas/time.js';
import type { OutboundClient } from '../../../platform/outbound/client.js';
import { longestTimer } from '../../../platform/outbound/dial.js';
import { isSuccess, type OutboundReply } from '../../../platform/outbound/reply.js';
import { httpAddress, publicPart } from './links.js';

export interface DownloadRequest {
  url: string | undefined;
  headers: Record<string, string> | undefined;
  maxBytes: number;
  /** For every hop and the whole body together. */
  timeout: number;
  /** How much of the timeout an earlier try has used. */
  spent: number;
  signal: AbortSignal;
}

export interface Download extends OutboundReply {
  /** Where the redirects ended. It has no query or credentials, which relative links would inherit. */
  address: string;
}

const maxRedirects = 5;
const redirectStatuses: Set<number> = new Set([301, 302, 303, 307, 308]);
const accept = 'application/rss+xml, application/atom+xml, application/feed+json, application/json, */*;q=0.8';

async function followRedirects(client: OutboundClient, request: DownloadRequest): Promise<Download> {
  const { maxBytes, signal, timeout } = request;
  let { headers } = request;
  let url = httpAddress(request.url);
  if (!url) throw new Error('Its address is not an http:// or https:// one');
  for (let hops = 0; hops <= maxRedirects; hops++) {
    const reply = await client.send({
      url: url.href,
      method: 'GET',
      headers: { Accept: accept, ...headers },
      connectTimeout: timeout,
      maxBytes,
      signal,
    });
    if (isSuccess(reply)) return { ...reply, address: publicPart(url) };
    const { status } = reply;
    if (!redirectStatuses.has(status)) throw new Error(`It answered ${status} ${STATUS_CODES[status] ?? ''}`.trim());
    const next = httpAddress(reply.headers.location, url.href);
    if (!next) throw new Error('It redirects, but not to an http:// or https:// address');
    if (next.origin !== url.origin) headers = undefined;
    url = next;
  }
  throw new Error(`It redirects more than ${maxRedirects} times`);
}

/** Gets a document. A failure is an error whose message holds no part of the address. */
export async function download(client: OutboundClient, request: DownloadRequest): Promise<Download> {
  const { timeout, spent, signal } = request;
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), Math.min(Math.max(timeout - spent, 0), longestTimer));
  try {
    return await followRedirects(client, { ...request, signal: AbortSignal.any([signal, deadline.signal]) });
  } catch (error) {
    throw deadline.signal.aborted
      ? new Error(`It timed out: no complete reply within ${formatDuration(timeout)}`)
      : error;
  } finally {
    clearTimeout(timer);
  }
}
