import { hash } from 'node:crypto';
import { canonicalJson } from '../../schemas/json.js';

/** A short fixed-length stand-in for a value, for keys and comparisons. */
export function hashOf(...parts: unknown[]): string {
  return hash('sha256', canonicalJson(parts)).slice(0, 32);
}
