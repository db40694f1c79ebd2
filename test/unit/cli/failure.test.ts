import { expect, test } from 'vitest';
import { describeFailure } from '../../../cli/failure.js';
import { DeliveryError } from '../../../sdk/node/delivery-error.js';

test.each([
  ['Cannot reach Belfry at http://x: connect ECONNREFUSED', true],
  ['The answer of http://x broke off, so try again: other side closed', false],
  ['http://x answered 503', true],
  ['http://x answered 503: SQLite: database or disk is full', false],
])('after "%s", the address is doubted: %s', (message, isDoubted) => {
  expect(describeFailure(new DeliveryError('unavailable', message)).includes('BELFRY_URL')).toBe(isDoubted);
});
