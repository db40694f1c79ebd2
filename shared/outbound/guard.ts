import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { refusal } from '../../schemas/errors.js';
import type { Settings } from '../settings/settings.js';

/** Why `address`, which `host` resolved to, may not be called; nothing when it may. */
export type Guard = (host: string, address: string) => string | undefined;

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}

function normalName(name: string): string {
  return domainToASCII(name).replace(/\.$/, '');
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** Host names, `*.domain` patterns, addresses and ranges. IPv4 rules also match IPv4-mapped IPv6 addresses. */
class Rules {
  private readonly ranges = new BlockList();
  private readonly names: string[] = [];

  constructor(rules: string[], setting: string) {
    for (const rule of rules) {
      if (this.addRange(rule) || this.addName(rule)) continue;
      const fix = 'write a host (api.example.com, *.example.com), an address or a range (10.0.0.0/8), with no port';
      throw refusal('invalid', setting, `cannot use "${rule}"; ${fix}`);
    }
  }

  match(host: string, address: string): boolean {
    const name = normalName(host);
    return (
      this.ranges.check(address, familyOf(address)) ||
      this.names.some((rule) => (rule.startsWith('*.') ? name.endsWith(rule.slice(1)) : name === rule))
    );
  }

  private addRange(rule: string): boolean {
    const [, written = '', prefix] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(rule) ?? [];
    const address = withoutBrackets(written);
    const bits = isIP(address) === 4 ? 32 : 128;
    if (!isIP(address) || Number(prefix) > bits) return false;
    this.ranges.addSubnet(address, Number(prefix ?? bits), familyOf(address));
    return true;
  }

  private addName(rule: string): boolean {
    const name = normalName(rule);
    // The URL parser would drop a path, and read `10.1` as an address.
    if (/[/\\?#]/.test(rule) || isIP(name) || !/^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(name)) return false;
    this.names.push(name);
    return true;
  }
}

// Clouds serve a machine's credentials on link-local addresses. The last range is the first as NAT64 presents it.
const linkLocal = new Rules(['169.254.0.0/16', 'fe80::/10', '64:ff9b::169.254.0.0/112'], '');

/** Does no I/O. Refuses a rule that it cannot read, since a typo in a deny list would otherwise open a door. */
export function createGuard({ allow, deny }: Settings['outbound']): Guard {
  const allowed = new Rules(allow, 'BELFRY_OUTBOUND_ALLOW');
  const denied = new Rules(deny, 'BELFRY_OUTBOUND_DENY');
  return (host, scopedAddress) => {
    const address = scopedAddress.replace(/%.*/, '');
    if (!isIP(address)) return 'its address cannot be read';
    if (linkLocal.match(host, address)) return 'its address is link-local';
    if (denied.match(host, address)) return 'it is in BELFRY_OUTBOUND_DENY';
    if (allow.length > 0 && !allowed.match(host, address)) return 'it is not in BELFRY_OUTBOUND_ALLOW';
    return undefined;
  };
}
