import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP, type Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { refusal } from '../../../schemas/errors.js';
import { withoutBrackets } from './address-ranges.js';
import { causeOf, OutboundError } from './outbound-error.js';

function explainStatus(status: number, target: string): string {
  // Tinyproxy says 401 to a wrong password.
  if (status === 407 || status === 401) return 'check the user and password in BELFRY_OUTBOUND_PROXY';
  if (status >= 500) return 'it could not reach the target';
  const byName = isIP(target) ? '. If it allows hosts by name, list the name in BELFRY_OUTBOUND_ALLOW' : '';
  return `it must allow CONNECT to this host and port${byName}`;
}

/**
 * Opens tunnels with CONNECT, even for plain HTTP. Were the proxy to forward a request, its 502 could mean that the
 * target was down, that the reply was lost, or that the target said 502, and each has a different outcome.
 */
export class HttpProxy {
  private readonly url: URL;

  constructor(address: string) {
    this.url = new URL(address);
    // Such a character in a password ends the host early, and the user would be taken for the host.
    if (this.url.pathname !== '/' || this.url.search || this.url.hash) {
      const fix = 'write http://user:password@host:port, and percent-encode any / ? or # in the password';
      throw refusal('invalid', 'BELFRY_OUTBOUND_PROXY', `must have no path or query; ${fix}`);
    }
  }

  /** A connection to the first of `targets` that the proxy can reach. */
  async tunnel(targets: string[], port: number, signal: AbortSignal): Promise<Socket> {
    let failure = '';
    for (const target of targets) {
      const [{ statusCode = 0 }, socket, head] = await this.ask(target, port, signal).catch((error: unknown) => {
        const cause = `Could not connect to the proxy (${causeOf(error)})`;
        throw new OutboundError('unsent', `${cause}; check BELFRY_OUTBOUND_PROXY`);
      });
      if (statusCode >= 200 && statusCode < 300) {
        // A mail server speaks first, and its greeting may come with the proxy's answer.
        socket.unshift(head);
        return socket;
      }
      socket.destroy();
      // Only the status is kept, since the proxy's own words may quote the credentials.
      failure = `The proxy answered HTTP ${statusCode}; ${explainStatus(statusCode, target)}`;
      if (statusCode < 500) break;
    }
    throw new OutboundError('unsent', failure);
  }

  private async ask(target: string, port: number, signal: AbortSignal): Promise<[IncomingMessage, Socket, Buffer]> {
    signal.throwIfAborted();
    const { protocol, hostname, username, password } = this.url;
    const host = withoutBrackets(hostname);
    const authority = `${isIP(target) === 6 ? `[${target}]` : target}:${port}`;
    const credentials = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
    const request = (protocol === 'https:' ? https : http).request({
      host,
      port: this.url.port,
      // Node would otherwise expect the proxy's certificate to name the target, as the Host header does.
      servername: isIP(host) ? '' : host,
      method: 'CONNECT',
      path: authority,
      headers: {
        Host: authority,
        'User-Agent': 'Belfry',
        ...((username || password) && { 'Proxy-Authorization': `Basic ${credentials}` }),
      },
      agent: false,
      signal,
    });
    return (await once(request.end(), 'connect')) as [IncomingMessage, Socket, Buffer];
  }
}
