import { createHash } from 'node:crypto';
import { canonicalJson } from '../../schemas/json.js';

/** A short fixed-length stand-in for a value, for keys and comparisons. */
export function digestOf(...parts: unknown[]): string {
  return createHash('sha256').update(canonicalJson(parts)).digest('hex').slice(0, 32);
}
