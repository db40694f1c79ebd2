import { parse, stringify } from 'lossless-json';
import { ExactDecimal, exactNumber } from '../../../schemas/exact-number.js';

const exactDecimal = { test: (value: unknown): boolean => value instanceof ExactDecimal, stringify: String };

/** An order id of 19 digits, or an amount, keeps them all. */
export function parseJson(text: string): unknown {
  return parse(text, null, exactNumber);
}

export function toJson(value: unknown, indent?: number): string {
  return stringify(value, undefined, indent, [exactDecimal]) ?? '';
}
