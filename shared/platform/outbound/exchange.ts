import type { ClientRequest, IncomingMessage, RequestOptions } from 'node:http';
import type { Socket } from 'node:net';
import { formatDuration } from '../../../schemas/time.js';
import { withoutBrackets } from './address-ranges.js';
import type { Agents } from './agents.js';
import { type Dial, defaultConnectTimeout, longestTimer } from './dial.js';
import { causeOf, OutboundError } from './outbound-error.js';

/** In milliseconds. */
export interface Timeouts {
  /** Covers name resolution, the proxy, TCP and TLS. Default: 10 s. */
  connectTimeout?: number | undefined;
  /** The longest silence once connected. Default: none. */
  readTimeout?: number | undefined;
}

/** A connection that was already dead shows it in one round trip. One that breaks later was at work on the request. */
const deadWithin = 2000;

/** The axios transport of one request: it times the connection, and knows how far the request got. */
export class Exchange {
  private readonly secure: boolean;
  private outgoing: ClientRequest | undefined;
  private handshakeTimer: NodeJS.Timeout | undefined;
  private sentAt: number | undefined;
  private isAnswered = false;
  private failure: OutboundError | undefined;

  constructor(
    private readonly url: URL,
    private readonly bounds: Timeouts & { signal: AbortSignal },
    private readonly agents: Agents,
    private readonly dial: Dial,
  ) {
    this.secure = url.protocol === 'https:';
  }

  request(options: RequestOptions, onReply: (reply: IncomingMessage) => void): ClientRequest {
    const outgoing = this.agents.request({ ...options, dial: () => this.open() }, (reply) => {
      this.isAnswered = true;
      onReply(reply);
    });
    this.outgoing = outgoing.once('socket', (socket) => {
      if (this.secure && !outgoing.reusedSocket) socket.once('secureConnect', () => this.establish());
      else this.establish();
    });
    return outgoing;
  }

  /** Whether the error looks like that of a kept connection which the target had closed. One cannot be sure. */
  foundDeadConnection(error: unknown): boolean {
    if (!this.outgoing?.reusedSocket || this.isAnswered || this.sentAt === undefined) return false;
    return (
      ['ECONNRESET', 'ECONNABORTED', 'EPIPE'].includes(causeOf(error)) && performance.now() - this.sentAt < deadWithin
    );
  }

  /** What an error from this request means. */
  explain(error: unknown): OutboundError {
    if (this.failure) return this.failure;
    if (error instanceof OutboundError) return error;
    return this.sentAt === undefined
      ? new OutboundError('unsent', `Could not connect (${causeOf(error)})`)
      : new OutboundError('sent', `The request was sent, but no whole reply came (${causeOf(error)})`);
  }

  /** Hangs up, unless the whole reply was read and the agent has taken the connection back. */
  close(): void {
    clearTimeout(this.handshakeTimer);
    this.outgoing?.destroy();
  }

  private async open(): Promise<Socket> {
    const { connectTimeout: timeout = defaultConnectTimeout, signal } = this.bounds;
    const deadline = performance.now() + timeout;
    const port = Number(this.url.port || (this.secure ? 443 : 80));
    const socket = await this.dial(withoutBrackets(this.url.hostname), port, { timeout, signal }).catch(
      (error: OutboundError) => {
        // axios would hand it on inside an error of its own.
        this.failure ??= error;
        throw error;
      },
    );
    if (this.secure) {
      this.handshakeTimer = setTimeout(
        () => this.fail('unsent', `Could not connect within ${formatDuration(timeout)}`),
        Math.min(Math.max(deadline - performance.now(), 1), longestTimer),
      ).unref();
    }
    return socket;
  }

  private establish(): void {
    clearTimeout(this.handshakeTimer);
    this.sentAt = performance.now();
    // axios clears the socket's timeout in a later listener.
    process.nextTick(() => this.limitSilence());
  }

  private limitSilence(): void {
    const { readTimeout } = this.bounds;
    if (readTimeout === undefined) return;
    this.outgoing?.setTimeout(Math.min(readTimeout, longestTimer), () =>
      this.fail('sent', `The request was sent, but the target was silent for ${formatDuration(readTimeout)}`),
    );
  }

  private fail(stage: OutboundError['stage'], message: string): void {
    this.failure ??= new OutboundError(stage, message);
    this.outgoing?.destroy(this.failure);
  }
}
