import { ADDRCONFIG } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { Socket } from 'node:net';
import { formatDuration } from '../../../schemas/time.js';
import { connectDirect } from './direct.js';
import { createGuard } from './guard.js';
import { causeOf, OutboundError } from './outbound-error.js';
import type { OutboundSettings } from './outbound-settings.js';
import { HttpProxy } from './proxy.js';
import { createRouter, type Resolve } from './route.js';

export const defaultConnectTimeout = 10_000;
/** Node fires a longer timer at once. */
export const longestTimer = 2 ** 31 - 1;

interface DialOptions {
  /** In milliseconds. */
  timeout?: number | undefined;
  signal?: AbortSignal | undefined;
}

/** Opens a TCP connection that the outbound rules allow. Rejects with an `OutboundError` and nothing else. */
export type Dial = (host: string, port: number, options?: DialOptions) => Promise<Socket>;

// As Node's own `connect` looks a name up.
const hints = process.platform === 'win32' ? 0 : ADDRCONFIG;
const resolveBySystem: Resolve = async (host) =>
  (await lookup(host, { all: true, hints })).map(({ address }) => address);

/** Every call of a job or channel connects through this. Refuses a setting that it cannot read. */
export function createDial(outbound: OutboundSettings, resolve: Resolve = resolveBySystem): Dial {
  const guard = createGuard(outbound);
  const routeTo = createRouter(outbound, resolve);
  const proxy = outbound.proxy && new HttpProxy(outbound.proxy);

  return (host, port, { timeout = defaultConnectTimeout, signal } = {}) => {
    const attempt = new AbortController();
    let how = '';
    const open = async (): Promise<Socket> => {
      const { isProxied, targets } = await routeTo(host);
      if (!proxy || !isProxied) return connectDirect(guard, { host, port, addresses: targets }, attempt.signal);
      how = ' through the proxy';
      return proxy.tunnel(targets, port, attempt.signal);
    };
    return new Promise((done, reject) => {
      // Does not wait for `open`, since a look-up heeds no signal.
      const fail = (error: OutboundError): void => {
        reject(error);
        attempt.abort();
        release();
      };
      const onAbort = (): void => fail(new OutboundError('unsent', 'Could not connect (aborted)'));
      const onTime = (): void =>
        fail(new OutboundError('unsent', `Could not connect${how} within ${formatDuration(timeout)}`));
      const timer = setTimeout(onTime, Math.min(timeout, longestTimer));
      const release = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
      };
      if (signal?.aborted) return onAbort();
      signal?.addEventListener('abort', onAbort);
      open().then(
        (socket) => {
          release();
          // An error that comes before the caller listens must not end the process.
          done(socket.on('error', () => {}));
          if (attempt.signal.aborted) socket.destroy();
        },
        (error: unknown) =>
          fail(
            error instanceof OutboundError
              ? error
              : new OutboundError('unsent', `Could not connect (${causeOf(error)})`),
          ),
      );
    });
  };
}
