import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { connect, type Socket } from 'node:net';
import { listen } from '../unit/platform/outbound/loopback.js';

export const proxyPassword = 'pr@xy/hush';
const credentials = `Basic ${Buffer.from(`belfry:${proxyPassword}`).toString('base64')}`;

/** A CONNECT proxy on loopback that wants a password. It resolves every name to 127.0.0.1, and reaches nothing else. */
export async function startHttpProxy(tls?: { cert: string; key: string }) {
  const proxy = {
    /** The `host:port` of each tunnel that it was asked for. */
    asked: [] as string[],
    /** When set, it writes this and opens no tunnel. */
    answer: undefined as string | undefined,
  };
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('connect', async ({ url = '', headers }, client: Socket) => {
    client.on('error', () => {});
    proxy.asked.push(url);
    if (proxy.answer !== undefined) return client.write(proxy.answer);
    const given = headers['proxy-authorization'];
    if (given !== credentials) return client.end(`HTTP/1.1 407 Not ${given}\r\n\r\n`);
    const { hostname, port } = new URL(`tcp://${url}`);
    const badGateway = 'HTTP/1.1 502 Bad Gateway\r\n\r\n';
    if (hostname !== '127.0.0.1' && !/^[a-z]/.test(hostname)) return client.end(badGateway);
    const target = connect(Number(port), '127.0.0.1');
    client.on('close', () => target.destroy());
    if (!(await once(target, 'connect').catch(() => false))) return client.end(badGateway);
    client.write('HTTP/1.1 200 Connection established\r\n\r\n');
    return client.pipe(target.on('error', () => client.destroy())).pipe(client);
  });
  const { port, sockets, close } = await listen(server);
  const url = `${tls ? 'https' : 'http'}://belfry:${encodeURIComponent(proxyPassword)}@127.0.0.1:${port}`;
  return Object.assign(proxy, { url, sockets, close });
}
