import { filters, type Liquid, type Template, TokenKind, toValue, Value } from 'liquidjs';
import { exactNumber } from '../../../schemas/exact-number.js';
import { stringifyJson } from '../../../schemas/json.js';

type Filter = (this: unknown, ...values: unknown[]) => unknown;

const same = (value: bigint): bigint => value;
const modulo = (left: bigint, right: bigint): bigint => ((left % right) + right) % right;

/** Each gives nothing where the result is no whole number. */
const onWholeNumbers: Record<string, (left: bigint, right: bigint, floors: boolean) => bigint | undefined> = {
  plus: (left, right) => left + right,
  minus: (left, right) => left - right,
  times: (left, right) => left * right,
  modulo: (left, right) => (right === 0n ? undefined : modulo(left, right)),
  divided_by: (left, right, floors) =>
    right !== 0n && (floors || left % right === 0n) ? (left - modulo(left, right)) / right : undefined,
  at_least: (left, right) => (left - right > 0n ? left : right),
  at_most: (left, right) => (left - right < 0n ? left : right),
  abs: (value) => (value < 0n ? -value : value),
  round: (value, places) => (places < 0n ? undefined : value),
  ceil: same,
  floor: same,
  to_integer: same,
};

function asWhole(value: unknown): bigint | undefined {
  const isScalar = typeof value === 'bigint' || typeof value === 'string' || Number.isSafeInteger(value);
  return isScalar && /^-?\d{1,100}$/.test(String(value)) ? BigInt(String(value)) : undefined;
}

/** Liquid's own filters work in doubles, which round a 64-bit id, and cannot write one as JSON. */
export function useExactNumbers(liquid: Liquid): void {
  for (const name of ['json', 'jsonify'])
    liquid.registerFilter(name, (value: unknown, indent?: number) => stringifyJson(value, indent));
  for (const [name, compute] of Object.entries(onWholeNumbers)) {
    liquid.registerFilter(name, function (this: unknown, ...given: unknown[]): unknown {
      const values = given.map((value): unknown => toValue(value));
      const [left, right] = [asWhole(values[0]), asWhole(values[1] ?? 0)];
      const exact = left === undefined || right === undefined ? undefined : compute(left, right, Boolean(values[2]));
      if (exact !== undefined) return exactNumber(String(exact));
      const doubles = values.map((value) => (typeof value === 'bigint' ? Number(value) : value));
      return (filters[name] as Filter).apply(this, doubles);
    });
  }
}

/** Gives the long whole numbers that are written in a tag all their digits, as in `if input.id == 9007199254740993`. */
export function keepDigitsOfLiterals(node: Template): void {
  for (const argument of node.arguments?.() ?? []) {
    const tokens =
      argument instanceof Value
        ? [...argument.initial.postfix, ...argument.filters.flatMap(({ args }) => args.flat())]
        : [argument];
    for (const token of tokens) {
      if (typeof token === 'object' && token.kind === TokenKind.Number && /^-?\d+$/.test(token.getText()))
        Object.assign(token, { content: exactNumber(token.getText()) });
    }
  }
}
