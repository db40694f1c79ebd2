import { BlockList, isIP } from 'node:net';

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|::1)$/i.test(withoutBrackets(host));
}

/** Addresses and CIDR ranges. Those of IPv4 also match IPv4-mapped IPv6 addresses. */
export class AddressRanges {
  private readonly list = new BlockList();

  get isEmpty(): boolean {
    return this.list.rules.length === 0;
  }

  /** Answers whether `text` is an address or a range. */
  add(text: string): boolean {
    const [, written = '', prefix] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
    const address = withoutBrackets(written);
    const bits = isIP(address) === 4 ? 32 : 128;
    if (!isIP(address) || Number(prefix) > bits) return false;
    this.list.addSubnet(address, Number(prefix ?? bits), familyOf(address));
    return true;
  }

  has(address: string): boolean {
    return this.list.check(address, familyOf(address));
  }
}
