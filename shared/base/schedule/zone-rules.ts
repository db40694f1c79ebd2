import { createRequire } from 'node:module';
import type { tz } from 'moment-timezone';

// The IANA rules as moment-timezone packs them. Node's own copy is only as new as its release, so processes would
// disagree on a slot's time. The data is read directly: a program that uses Belfry may load other rules into moment.

interface PackedRules {
  version: string;
  /** `NAME|…` */
  zones: string[];
  /** `NAME|ALIAS` */
  links: string[];
}

export interface ZoneRules {
  /** The instants at which each offset ends, in order. The last is Infinity. */
  untils: number[];
  /** What to add to an instant to get the wall time. */
  offsets: number[];
}

const require: NodeJS.Require = createRequire(import.meta.url);
const { version, zones, links }: PackedRules = require('moment-timezone/data/packed/latest.json');

// IANA has dropped these names, but Node knows them, so jobs may have them.
const droppedLinks: string[] = ['America/Los_Angeles|US/Pacific-New', 'America/Regina|Canada/East-Saskatchewan'];

const byLowerCaseName = new Map<string, { name: string; packed: string }>();
for (const packed of zones) {
  const name = packed.slice(0, packed.indexOf('|'));
  byLowerCaseName.set(name.toLowerCase(), { name, packed });
}
for (const link of [...links, ...droppedLinks]) {
  const [target = '', name = ''] = link.split('|');
  const zone = byLowerCaseName.get(target.toLowerCase());
  if (zone) byLowerCaseName.set(name.toLowerCase(), { name, packed: zone.packed });
}

export const zoneRulesVersion: string = version;

export const zoneNames: string[] = [...byLowerCaseName.values()].map(({ name }) => name);

/** The IANA spelling of a zone's name, given in any letter case. */
export function findZoneName(name: string): string | undefined {
  return byLowerCaseName.get(name.toLowerCase())?.name;
}

export function findZoneRules(name: string): ZoneRules | undefined {
  const zone = byLowerCaseName.get(name.toLowerCase());
  if (!zone) return undefined;
  // Loaded on first use, since many commands show no time.
  const moment: { tz: typeof tz } = require('moment-timezone/moment-timezone.js');
  const { untils, offsets } = moment.tz.unpack(zone.packed);
  return { untils, offsets: offsets.map((minutesWest) => 0 - Math.round(minutesWest * 60) * 1000) };
}
