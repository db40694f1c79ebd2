import { isIP } from 'node:net';
import { createGuard, deniedByRule, readRules } from './guard.js';
import { HostRules } from './host-rules.js';
import { causeOf, OutboundError, targetRefused } from './outbound-error.js';
import type { OutboundSettings } from './outbound-settings.js';

/** The addresses to connect to, or else what to ask the proxy for. Every one has passed the outbound rules. */
export interface Route {
  isProxied: boolean;
  targets: string[];
}

/** Resolves with at least one address. */
export type Resolve = (host: string) => Promise<string[]>;

// These lead to the loopback of whoever connects, and a proxy does not say which peer it reached.
const unspecified = new HostRules(['0.0.0.0', '::'], '');

/** In milliseconds. Where only the proxy has DNS, a look-up may take long to fail. */
const briefLookUpTime = 1000;

/** Gives up early. A name has one look-up at a time, since each that hangs holds one of Node's few threads. */
function briefly(resolve: Resolve): Resolve {
  const underWay = new Map<string, Promise<string[]>>();
  return (host) => {
    const answer =
      underWay.get(host) ??
      new Promise<string[]>((done, reject) => {
        const timer = setTimeout(() => reject(new Error('The look-up is slow')), briefLookUpTime);
        resolve(host)
          .then(done, reject)
          .finally(() => {
            clearTimeout(timer);
            underWay.delete(host);
          });
      });
    underWay.set(host, answer);
    return answer;
  };
}

/**
 * Decides how a host is reached. A proxy may resolve a name to another address than Belfry did, so it is given the
 * address that was judged. It is given a name only if the operator allowed that name and denied no address, and
 * Belfry finds no address for it that the rules refuse.
 */
export function createRouter(outbound: OutboundSettings, resolve: Resolve): (host: string) => Promise<Route> {
  const guard = createGuard(outbound);
  const { allowed, denied } = readRules(outbound);
  const noProxy = new HostRules(outbound.noProxy ?? [], 'BELFRY_OUTBOUND_NO_PROXY');
  // With ranges that are called directly, a slow answer may still change the route.
  const resolveAllowed = noProxy.ranges.isEmpty ? briefly(resolve) : resolve;
  const fixForUnknownName = denied.ranges.isEmpty
    ? '. If only the proxy can resolve this name, list it in BELFRY_OUTBOUND_ALLOW'
    : '. The proxy may not resolve it, since BELFRY_OUTBOUND_DENY has addresses; deny those in the proxy instead';

  return async (host) => {
    if (denied.matchName(host)) throw targetRefused(deniedByRule);
    const isDirect = !outbound.proxy || noProxy.matchName(host);
    const mayPassName = !isDirect && allowed.matchName(host) && denied.ranges.isEmpty;
    const byName = { isProxied: true, targets: [host] };

    let found: string[];
    try {
      found = isIP(host) ? [host] : await (mayPassName ? resolveAllowed : resolve)(host);
    } catch (error) {
      if (mayPassName) return byName;
      throw new OutboundError('unsent', `Could not connect (${causeOf(error)})${isDirect ? '' : fixForUnknownName}`);
    }
    const admitted = found.filter((address) => !guard(host, address));
    if (admitted.length === 0) throw targetRefused(String(guard(host, found[0] ?? '')));

    const direct = admitted.filter((address) => isDirect || noProxy.ranges.has(address));
    if (direct.length > 0) return { isProxied: false, targets: direct };
    if (admitted.some((address) => unspecified.ranges.has(address))) throw targetRefused('its address names no host');
    if (mayPassName && admitted.length === found.length) return byName;
    // IPv4 first, since a proxy with no route for IPv6 may take long to say so.
    return { isProxied: true, targets: admitted.sort((a, b) => isIP(a) - isIP(b)) };
  };
}
