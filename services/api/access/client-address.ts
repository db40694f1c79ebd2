import { isIP } from 'node:net';
import type { FastifyRequest } from 'fastify';
import { refusal } from '../../../schemas/errors.js';
import { AddressRanges } from '../../../shared/platform/outbound/address-ranges.js';

/** Some proxies add the port, which would make each connection a new client. */
function plainAddress(hop: string): string {
  const [, ipv4, ipv6] = /^(?:::ffff:)?([\d.]+)(?::\d+)?$|^\[(.+)\](?::\d+)?$/i.exec(hop) ?? [];
  return ipv4 ?? ipv6 ?? hop;
}

/** Fastify's `trustProxy`, from the entries of `BELFRY_TRUSTED_PROXIES`. */
export function trustProxies(entries: string[]): (hop: string | undefined) => boolean {
  const trusted = new AddressRanges();
  for (const entry of entries) {
    const refuse = (fix: string): Error =>
      refusal('invalid', 'BELFRY_TRUSTED_PROXIES', `cannot use "${entry}"; ${fix}`);
    if (!trusted.add(entry)) throw refuse('write an address (10.0.0.5) or a range (10.0.0.0/24), with no port');
    if (/\/0+$/.test(entry))
      throw refuse('it would let every client choose its own address, so name only your proxies');
  }
  // A socket that has closed has no address.
  return (hop = '') => trusted.has(plainAddress(hop));
}

/** The nearest hop that is no trusted proxy. If that is no address, the proxy that named it. */
export function clientAddress({ ips = [] }: FastifyRequest): string {
  return ips.map(plainAddress).findLast(isIP) ?? 'unknown';
}
