import { describe, expect, it } from 'vitest';
import { canonicalZone, localDate } from '../../../../shared/base/schedule/zone.js';

describe('canonicalZone', () => {
  it.each([
    'UTC',
    'PRC',
    'Asia/Kolkata',
    'Asia/Calcutta',
    'Europe/Kyiv',
    'US/Eastern',
    'Etc/GMT+8',
    'America/Argentina/Buenos_Aires',
    ...Intl.supportedValuesOf('timeZone').filter((zone) => /[a-z][A-Z]|[_-][a-z]/.test(zone)),
  ])('spells %s, whatever its case', (zone) => {
    expect(canonicalZone(` ${zone.toLowerCase()} `)).toBe(zone);
    expect(canonicalZone(zone.toUpperCase())).toBe(zone);
  });

  it.each([
    ['Asia/Beijing', /did you mean Asia\/Shanghai/],
    ['new york', /did you mean America\/New_York/],
    ['CST', /ambiguous.*Asia\/Shanghai or America\/Chicago/],
    ['EST', /ambiguous/],
    ['+08:00', /an offset/],
    ['GMT+8', /an offset/],
    ['Europe/Atlantis', /not a known time zone/],
    ['', /not a known time zone/],
  ])('refuses "%s"', (name, message) => {
    expect(() => canonicalZone(name)).toThrow(message);
    expect(() => canonicalZone(name)).toThrow(/^timezone: /);
  });
});

it('localDate turns at local midnight', () => {
  const midnight = Date.parse('2027-01-01T00:00:00+05:45');
  expect(localDate(midnight - 1, 'Asia/Kathmandu')).toBe('2026-12-31');
  expect(localDate(midnight, 'Asia/Kathmandu')).toBe('2027-01-01');
  expect(localDate(Date.parse('2027-01-01T03:29:00Z'), 'America/St_Johns')).toBe('2026-12-31');
});
