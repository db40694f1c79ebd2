import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import type { Guard } from './guard.js';
import { targetRefused } from './outbound-error.js';

/** Connects to one of `addresses`, which `host` resolved to, with no second look-up. */
export async function connectDirect(
  guard: Guard,
  { host, port, addresses }: { host: string; port: number; addresses: string[] },
  signal: AbortSignal,
): Promise<Socket> {
  signal.throwIfAborted();
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    host,
    port,
    noDelay: true,
    lookup: (_name, _options, done) => process.nextTick(done, null, found),
    autoSelectFamily: true,
    // Node's own 250 ms gives up on a distant host's working address in favour of one that has no route.
    autoSelectFamilyAttemptTimeout: 2000,
  });
  try {
    await once(socket, 'connect', { signal });
    if (!socket.remoteAddress) throw Object.assign(new Error('Closed at once'), { code: 'ECONNRESET' });
    // The peer is not always the address dialled: 0.0.0.0 leads to loopback.
    const objection = guard(host, socket.remoteAddress);
    if (objection) throw targetRefused(objection);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
