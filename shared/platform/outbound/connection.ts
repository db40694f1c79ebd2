import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { formatDuration } from '../../../schemas/time.js';
import { withoutBrackets } from './address-ranges.js';
import { type Dial, defaultConnectTimeout, longestTimer } from './dial.js';
import { causeOf, OutboundError } from './outbound-error.js';

/** In milliseconds. */
export interface Timeouts {
  /** Covers name resolution, the proxy, TCP and TLS. Default: 10 s. */
  connectTimeout?: number | undefined;
  /** The longest silence once connected. Default: none. */
  readTimeout?: number | undefined;
}

/**
 * The axios transport of one request: it times the connection, and knows how far the request got.
 * Connections are never reused. One that the server had just closed would make an unsent request look like a lost reply.
 */
export class Connection {
  private readonly secure: boolean;
  private socket: Socket | undefined;
  private outgoing: ClientRequest | undefined;
  private handshakeTimer: NodeJS.Timeout | undefined;
  private established = false;
  private failure: OutboundError | undefined;

  constructor(
    private readonly url: URL,
    private readonly timeouts: Timeouts,
  ) {
    this.secure = url.protocol === 'https:';
  }

  /** Must come before `request`. */
  async open(dial: Dial, signal: AbortSignal): Promise<void> {
    const { connectTimeout: timeout = defaultConnectTimeout } = this.timeouts;
    const deadline = performance.now() + timeout;
    const port = Number(this.url.port || (this.secure ? 443 : 80));
    this.socket = await dial(withoutBrackets(this.url.hostname), port, { timeout, signal });
    this.handshakeTimer = setTimeout(
      () => this.fail('unsent', `Could not connect within ${formatDuration(timeout)}`),
      Math.min(Math.max(deadline - performance.now(), 1), longestTimer),
    );
  }

  request(options: RequestOptions, onReply: (reply: IncomingMessage) => void): ClientRequest {
    const { socket } = this;
    // An agent of https starts TLS on the socket that it is given. Plain http takes one only without an agent.
    this.outgoing = this.secure
      ? https.request({ ...options, ...{ socket }, agent: false }, onReply)
      : http.request({ ...options, agent: undefined, defaultPort: 80, createConnection: () => socket }, onReply);
    this.outgoing.once('socket', (used) => {
      if (this.secure) used.once('secureConnect', () => this.establish(used));
      else this.establish(used);
    });
    return this.outgoing;
  }

  /** What an error from this request means. */
  explain(error: unknown): OutboundError {
    if (this.failure) return this.failure;
    if (error instanceof OutboundError) return error;
    return this.established
      ? new OutboundError('sent', `The request was sent, but no whole reply came (${causeOf(error)})`)
      : new OutboundError('unsent', `Could not connect (${causeOf(error)})`);
  }

  close(): void {
    clearTimeout(this.handshakeTimer);
    this.outgoing?.destroy();
    this.socket?.destroy();
  }

  private establish(socket: Socket): void {
    clearTimeout(this.handshakeTimer);
    this.established = true;
    // axios clears the socket's timeout in a later listener.
    process.nextTick(() => this.limitSilence(socket));
  }

  private limitSilence(socket: Socket): void {
    const { readTimeout } = this.timeouts;
    if (readTimeout === undefined) return;
    socket.setTimeout(Math.min(readTimeout, longestTimer), () =>
      this.fail('sent', `The request was sent, but the target was silent for ${formatDuration(readTimeout)}`),
    );
  }

  private fail(stage: OutboundError['stage'], message: string): void {
    this.failure ??= new OutboundError(stage, message);
    this.outgoing?.destroy(this.failure);
  }
}
