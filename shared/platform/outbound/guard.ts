import { isIP } from 'node:net';
import { HostRules } from './host-rules.js';
import type { OutboundSettings } from './outbound-settings.js';

/** Why `address`, which `host` resolved to, may not be called; nothing when it may. */
export type Guard = (host: string, address: string) => string | undefined;

// Clouds serve a machine's credentials on link-local addresses. The last range is the first as NAT64 presents it.
const linkLocal = new HostRules(['169.254.0.0/16', 'fe80::/10', '64:ff9b::169.254.0.0/112'], '');

export const deniedByRule = 'it is in BELFRY_OUTBOUND_DENY';

export function readRules({ allow, deny }: OutboundSettings): Record<'allowed' | 'denied', HostRules> {
  return {
    allowed: new HostRules(allow, 'BELFRY_OUTBOUND_ALLOW'),
    denied: new HostRules(deny, 'BELFRY_OUTBOUND_DENY'),
  };
}

/** Does no I/O. */
export function createGuard(outbound: OutboundSettings): Guard {
  const { allowed, denied } = readRules(outbound);
  return (host, scopedAddress) => {
    const address = scopedAddress.replace(/%.*/, '');
    if (!isIP(address)) return 'its address cannot be read';
    if (linkLocal.match(host, address)) return 'its address is link-local';
    if (denied.match(host, address)) return deniedByRule;
    if (outbound.allow.length > 0 && !allowed.match(host, address)) return 'it is not in BELFRY_OUTBOUND_ALLOW';
    return undefined;
  };
}
