import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { isIP, type Socket } from 'node:net';
import { formatDuration } from '../../schemas/time.js';
import { defaultConnectTimeout, guardedDialling, targetRefused } from './dial.js';
import { type Guard, withoutBrackets } from './guard.js';
import { OutboundError } from './outbound-error.js';

/** In milliseconds. */
export interface Timeouts {
  /** Covers name resolution, TCP and TLS. Left out, 10 s. */
  connectTimeout?: number | undefined;
  /** The longest silence once connected. Left out, none. */
  readTimeout?: number | undefined;
}

// Node fires a longer timer at once.
const longestTimer = 2 ** 31 - 1;

/**
 * The axios transport of one request: it guards and times the connection, and knows how far the request got.
 * Connections are never reused. One that the server had just closed would make an unsent request look like a lost reply.
 */
export class Connection {
  private readonly host: string;
  private readonly secure: boolean;
  private outgoing: ClientRequest | undefined;
  private connectTimer: NodeJS.Timeout | undefined;
  private established = false;
  private failure: OutboundError | undefined;

  constructor(
    url: URL,
    private readonly guard: Guard,
    private readonly timeouts: Timeouts,
  ) {
    this.host = withoutBrackets(url.hostname);
    this.secure = url.protocol === 'https:';
  }

  request(options: RequestOptions, onReply: (reply: IncomingMessage) => void): ClientRequest {
    // Node does not look up a literal address.
    if (isIP(this.host) && !this.admits(this.host)) throw this.failure;
    const dialling = guardedDialling(this.guard, this.host, ({ stage, message }) => this.fail(stage, message));
    const guarded = { ...options, ...dialling, agent: false };
    this.outgoing = (this.secure ? https : http).request(guarded, onReply);
    this.outgoing.once('socket', (socket) => this.watch(socket));
    const { connectTimeout = defaultConnectTimeout } = this.timeouts;
    this.connectTimer = setTimeout(
      () => this.fail('unsent', `Could not connect within ${formatDuration(connectTimeout)}`),
      Math.min(connectTimeout, longestTimer),
    );
    return this.outgoing;
  }

  /** What an error from this request means. Only its code is kept, since Node's messages name the host. */
  explain(error: unknown): OutboundError {
    if (this.failure) return this.failure;
    const code = (error as NodeJS.ErrnoException | undefined)?.code ?? 'no error code';
    const why = code === 'ERR_CANCELED' ? 'aborted' : code;
    return this.established
      ? new OutboundError('sent', `The request was sent, but no whole reply came (${why})`)
      : new OutboundError('unsent', `Could not connect (${why})`);
  }

  close(): void {
    clearTimeout(this.connectTimer);
    this.outgoing?.destroy();
  }

  private watch(socket: Socket): void {
    // The peer is not always the address dialled: 0.0.0.0 leads to loopback. Prepended, so as to precede any write.
    socket.prependOnceListener('connect', () => {
      if (socket.remoteAddress) this.admits(socket.remoteAddress);
      else this.fail('unsent', 'Could not connect (closed at once)');
    });
    socket.once(this.secure ? 'secureConnect' : 'connect', () => {
      clearTimeout(this.connectTimer);
      this.established = true;
      // axios clears the socket's timeout in a later listener of `connect`.
      process.nextTick(() => this.limitSilence(socket));
    });
  }

  private limitSilence(socket: Socket): void {
    const { readTimeout } = this.timeouts;
    if (readTimeout === undefined) return;
    socket.setTimeout(Math.min(readTimeout, longestTimer), () =>
      this.fail('sent', `The request was sent, but the target was silent for ${formatDuration(readTimeout)}`),
    );
  }

  /** Fails the request when the guard objects. */
  private admits(address: string): boolean {
    const objection = this.guard(this.host, address);
    if (objection) this.fail('refused', targetRefused(objection).message);
    return !objection;
  }

  private fail(stage: OutboundError['stage'], message: string): void {
    this.failure ??= new OutboundError(stage, message);
    this.outgoing?.destroy(this.failure);
  }
}
