import { type ASTNode, Environment, serialize } from '@marcbachmann/cel-js';
import { messageOf, refusal } from '../../../schemas/errors.js';
import { ExactDecimal } from '../../../schemas/exact-number.js';
import { isRecord } from '../../../schemas/json.js';
import { memoize } from '../memoize.js';
import type { FieldPath } from './fields.js';
import { findFields, nameOfField } from './fields.js';

/** What `filter` and `key` see of a message. */
export interface Facts {
  data: unknown;
  type: string;
  id: string;
  headers: Record<string, string>;
}

export type Bindings = Record<string, unknown>;

// CEL keeps the name `type` for itself, so users' expressions are rewritten to this one.
const typeAlias = 'event_type';

const environment = new Environment({ enableOptionalTypes: true })
  .registerVariable('data', 'dyn')
  .registerVariable(typeAlias, 'string')
  .registerVariable('id', 'string')
  .registerVariable('headers', 'map<string, string>');

// JSON does not tell 10 from 10.0, so arithmetic must not depend on which a message happens to hold.
const arithmetic: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
};
for (const [sign, compute] of Object.entries(arithmetic)) {
  for (const operands of [`int ${sign} double`, `double ${sign} int`]) {
    environment.registerOperator(`${operands}: double`, (left, right) => compute(Number(left), Number(right)));
  }
}

function offsetsOfType(part: unknown): number[] {
  if (Array.isArray(part)) return part.flatMap(offsetsOfType);
  const node = part as Partial<ASTNode> | null;
  if (!node?.op || node.op === 'value') return [];
  return node.op === 'id' && node.args === 'type' ? [node.start ?? 0] : offsetsOfType(node.args);
}

const compile = memoize(10_000, (source: string) => {
  let text = source;
  for (const offset of offsetsOfType(environment.parse(source).ast).sort((left, right) => right - left)) {
    text = text.slice(0, offset) + typeAlias + text.slice(offset + 'type'.length);
  }
  return environment.parse(text);
});

function summaryOf(error: unknown): string {
  return ((error as { summary?: string }).summary ?? messageOf(error)).replaceAll(typeAlias, 'type');
}

function check(field: string, source: string, types: string[], wanted: string): void {
  let type: string | undefined;
  try {
    const checked = compile(source).check();
    if (checked.error) throw checked.error;
    type = checked.type;
  } catch (error) {
    const hint = 'It may use data, type, id and headers, as in data.status == "paid"';
    throw refusal('invalid', field, `is not a valid CEL expression (${summaryOf(error)}). ${hint}`);
  }
  if (!['dyn', ...types].includes(type ?? ''))
    throw refusal('invalid', field, `must give ${wanted}, but gives ${type}`);
}

export function checkExpressions({ filter, key }: { filter?: string | undefined; key?: string | undefined }): void {
  if (filter) check('filter', filter, ['bool'], 'true or false');
  if (key) check('key', key, ['string', 'int', 'uint'], 'text or a whole number');
}

/** Whole numbers become CEL's integers, which keep every digit. */
function toCel(value: unknown): unknown {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (value instanceof ExactDecimal) return value.valueOf();
  if (Array.isArray(value)) return value.map(toCel);
  return isRecord(value) ? new Map(Object.entries(value).map(([name, member]) => [name, toCel(member)])) : value;
}

export function bind({ data, type, id, headers }: Facts): Bindings {
  return { data: toCel(data), [typeAlias]: type, id, headers: new Map(Object.entries(headers)) };
}

/** A message that lacks a field which the filter reads is of another kind, and does not match. */
export function matches(filter: string, bindings: Bindings): boolean {
  let answer: unknown;
  try {
    answer = compile(filter)(bindings);
  } catch (error) {
    if ((error as { code?: string }).code === 'no_such_key') return false;
    throw refusal('invalid', 'filter', `failed on this message (${summaryOf(error)})`);
  }
  if (typeof answer !== 'boolean') throw refusal('invalid', 'filter', 'gave neither true nor false for this message');
  return answer;
}

export function evaluateKey(key: string, bindings: Bindings): unknown {
  try {
    const value: unknown = compile(key)(bindings);
    // Unwraps CEL's unsigned integers.
    return value?.valueOf();
  } catch (error) {
    throw refusal('invalid', 'key', `failed on this message (${summaryOf(error)})`);
  }
}

/** The fields that a filter reads by name, each by its node. */
const fieldsByNode = memoize(10_000, (filter: string) => findFields(compile(filter).ast));

export function fieldsOf(filter: string): FieldPath[] {
  return [...new Map([...fieldsByNode(filter).values()].map((path) => [nameOfField(path), path])).values()];
}

const operandsOf = memoize(10_000, (filter: string): string[] => {
  const { ast } = compile(filter);
  return ast.op === '&&' || ast.op === '||' ? ast.args.map((operand) => serialize(operand)) : [];
});

/** The first missing field that keeps a filter from matching this message, if any. */
export function missingField(filter: string, bindings: Bindings): FieldPath | undefined {
  try {
    compile(filter)(bindings);
    return undefined;
  } catch (error) {
    const { code, node } = error as { code?: string; node?: ASTNode };
    if (code !== 'no_such_key' || !node) return undefined;
    // Of two operands that fail, CEL names the second, which the first may have been there to guard.
    const [first] = operandsOf(filter)
      .map((operand) => missingField(operand, bindings))
      .filter(Boolean);
    return first ?? fieldsByNode(filter).get(node);
  }
}
