/** A number with a fraction or exponent that a double would round. `String()` gives every digit. */
export class ExactDecimal {
  constructor(private readonly digits: string) {}

  toString(): string {
    return this.digits;
  }

  valueOf(): number {
    return Number(this.digits);
  }
}

function significantDigits(literal: string): string {
  const digits = literal.replace(/[eE].*|[-.]/g, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end).replace(/^0+/, '');
}

/** The value of a JSON number: a bigint or an `ExactDecimal` where a double would lose digits. */
export function exactNumber(literal: string): number | bigint | ExactDecimal {
  const value = Number(literal);
  if (/^-?\d{1,100}$/.test(literal)) return Number.isSafeInteger(value) ? value : BigInt(literal);
  return significantDigits(String(value)) === significantDigits(literal) ? value : new ExactDecimal(literal);
}
