import type { Readable } from 'node:stream';
import axios, { AxiosHeaders } from 'axios';
import { Connection, type Timeouts } from './connection.js';
import type { Dial } from './dial.js';
import { OutboundError } from './outbound-error.js';
import type { OutboundReply } from './reply.js';

export interface OutboundRequest extends Timeouts {
  url: string;
  method: string;
  /** Of two names that differ only in case, the later wins. */
  headers?: Record<string, string> | undefined;
  /** Sent byte for byte. */
  body?: string | undefined;
  /** Reading stops after this much of the reply's body. */
  maxBytes: number;
  /** The overall deadline: no timeout here stops a reply that drips. */
  signal: AbortSignal;
}

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new OutboundError('refused', 'The target is not an http:// or https:// address');
}

function headersOf({ headers }: OutboundRequest): AxiosHeaders {
  // `false` stops axios from calling every body a form.
  const all = new AxiosHeaders({ 'User-Agent': 'Belfry', 'Content-Type': false }).set(headers, true);
  // Framing must follow from the body.
  all.delete(['Content-Length', 'Transfer-Encoding']);
  return all;
}

async function readUpTo(stream: Readable, maxBytes: number): Promise<Pick<OutboundReply, 'body' | 'truncated'>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { body: Buffer.concat(chunks, Math.min(size, maxBytes)), truncated: size > maxBytes };
}

/** Calls addresses that users chose. It follows no redirect, so the outbound rules see the real target. */
export class OutboundClient {
  constructor(private readonly dial: Dial) {}

  /** Resolves with a reply of any status. Rejects with an `OutboundError` and nothing else. */
  async send(request: OutboundRequest): Promise<OutboundReply> {
    const url = parseUrl(request.url);
    const connection = new Connection(url, request);
    try {
      await connection.open(this.dial, request.signal);
      const { status, headers, data } = await axios.request<Readable>({
        adapter: 'http',
        transport: connection,
        url: url.href,
        method: request.method,
        headers: headersOf(request),
        // axios trims and re-quotes a string, but leaves a Buffer alone.
        data: request.body === undefined ? undefined : Buffer.from(request.body),
        signal: request.signal,
        proxy: false,
        maxRedirects: 0,
        responseType: 'stream',
        validateStatus: null,
      });
      return {
        status,
        headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
        ...(await readUpTo(data, request.maxBytes)),
      };
    } catch (error) {
      throw connection.explain(error);
    } finally {
      connection.close();
    }
  }
}
