import { lookup } from 'node:dns';
import { once } from 'node:events';
import { connect, isIP, type LookupFunction, type Socket, type TcpSocketConnectOpts } from 'node:net';
import type { Guard } from './guard.js';
import { OutboundError } from './outbound-error.js';

export const defaultConnectTimeout = 10_000;

export function targetRefused(objection: string): OutboundError {
  return new OutboundError('refused', `The target may not be called: ${objection}`);
}

/** The socket options under which only the addresses that the guard admits are tried. */
export function guardedDialling(
  guard: Guard,
  host: string,
  onRefusal: (error: OutboundError) => void = () => {},
): Omit<TcpSocketConnectOpts, 'port'> {
  const lookupAdmitted: LookupFunction = (name, options, done) => {
    lookup(name, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const admitted = found.filter(({ address }) => !guard(host, address));
      if (admitted.length > 0) return done(null, admitted);
      const refused = targetRefused(String(guard(host, found[0]?.address ?? '')));
      onRefusal(refused);
      done(refused, []);
    });
  };
  // Node's own 250 ms gives up on a distant host's working address in favour of one that has no route.
  return { lookup: lookupAdmitted, autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 2000 };
}

/** Opens a guarded connection for a protocol other than HTTP. Rejects with an `OutboundError` and nothing else. */
export async function dial(guard: Guard, host: string, port: number): Promise<Socket> {
  const check = (address: string): void => {
    const objection = guard(host, address);
    if (objection) throw targetRefused(objection);
  };
  let socket: Socket | undefined;
  try {
    // Node does not look up a literal address.
    if (isIP(host)) check(host);
    socket = connect({ host, port, noDelay: true, ...guardedDialling(guard, host) });
    await once(socket, 'connect', { signal: AbortSignal.timeout(defaultConnectTimeout) });
    check(socket.remoteAddress ?? '');
    return socket;
  } catch (error) {
    socket?.destroy();
    if (error instanceof OutboundError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    throw new OutboundError('unsent', `Could not connect (${code === 'ABORT_ERR' ? 'no answer in time' : code})`);
  }
}
