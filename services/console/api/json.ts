import { isInteger, isSafeNumber, parse, stringify } from 'lossless-json';

/** An order id of 19 digits keeps them all. */
export function parseJson(text: string): unknown {
  return parse(text, null, (digits) => (isInteger(digits) && !isSafeNumber(digits) ? BigInt(digits) : Number(digits)));
}

export function toJson(value: unknown, indent?: number): string {
  return stringify(value, undefined, indent) ?? '';
}
