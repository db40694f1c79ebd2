import { isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { refusal } from '../../../schemas/errors.js';
import { AddressRanges } from './address-ranges.js';

function normalName(name: string): string {
  return domainToASCII(name).replace(/\.$/, '');
}

/** Host names, `*.domain` patterns, addresses, ranges, and `*` for every host. */
export class HostRules {
  readonly ranges = new AddressRanges();
  private readonly names: string[] = [];

  /** Refuses a rule that it cannot read, since a typo in a deny list would otherwise allow a call. */
  constructor(rules: string[], setting: string) {
    for (const rule of rules.includes('*') ? [...rules, '0.0.0.0/0', '::/0'] : rules) {
      if (this.ranges.add(rule) || this.addName(rule)) continue;
      const fix = 'write a host (api.example.com, *.example.com), an address or a range (10.0.0.0/8), with no port';
      throw refusal('invalid', setting, `cannot use "${rule}"; ${fix}`);
    }
  }

  match(host: string, address: string): boolean {
    return this.ranges.has(address) || this.matchName(host);
  }

  /** False for an address, however it is spelled. */
  matchName(host: string): boolean {
    const name = normalName(host);
    if (!name || isIP(name)) return false;
    return this.names.some((rule) => (rule.startsWith('*') ? name.endsWith(rule.slice(1)) : name === rule));
  }

  private addName(rule: string): boolean {
    const name = normalName(rule);
    // The URL parser would drop a path, and read `10.1` as an address.
    if (/[/\\?#]/.test(rule) || isIP(name) || !/^(\*|(\*\.)?[\w-]+(\.[\w-]+)*)$/.test(name)) return false;
    this.names.push(name);
    return true;
  }
}
