// Amounts are whole billionths, the finest that Kubernetes keeps, so that sums are exact.
export const millicore = 10n ** 6n;
export const mebibyte = 10n ** 9n * 2n ** 20n;

const powersOfTen = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const binaryPrefixes = 'KMGTPE';
const spelling = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/;
// Far beyond what is stored. Unbounded, one `1e999999999` would stall the process.
const largestExponent = 1000;

function dividedUp(dividend: bigint, divisor: bigint): bigint {
  return (dividend + divisor - 1n) / divisor;
}

/** The billionths in a quantity such as `250m`, `1.5Gi` or `129e6`; nothing if it is not one. */
export function parseQuantity(text: string): bigint | undefined {
  const parts = spelling.exec(text);
  if (!parts) return undefined;
  const [, whole, fraction = '', binary, exponent = 0, decimal] = parts;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? binaryPrefixes.indexOf(binary) + 1 : 0);
  const power = 9 - fraction.length + (decimal ? powersOfTen[decimal as keyof typeof powersOfTen] : Number(exponent));
  const scale = 10n ** BigInt(Math.min(Math.abs(power), largestExponent));
  return power < 0 ? dividedUp(digits, scale) : digits * scale;
}

/** Rounded up, as Kubernetes rounds, and capped at what a number holds exactly. */
export function inUnits(amount: bigint, unit: bigint): number {
  return Math.min(Number(dividedUp(amount, unit)), Number.MAX_SAFE_INTEGER);
}
