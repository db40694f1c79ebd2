import type { ASTNode } from '@marcbachmann/cel-js';
import { serialize } from '@marcbachmann/cel-js';
import { refusal } from '../../../schemas/errors.js';
import { memoize } from '../memoize.js';
import type { FieldPath } from './fields.js';
import { findFields, nameOfField } from './fields.js';
import type { Bindings } from './language.js';
import { Language, summaryOf } from './language.js';

/** What `filter` and `key` see of a message. */
export interface Facts {
  data: unknown;
  type: string;
  id: string;
  headers: Record<string, string>;
}

export const overEvents = new Language<Facts>(
  { data: 'dyn', type: 'string', id: 'string', headers: 'map<string, string>' },
  'data.status == "paid"',
);
const { compile } = overEvents;

export function checkExpressions({ filter, key }: { filter?: string | undefined; key?: string | undefined }): void {
  if (filter) overEvents.check('filter', filter, 'condition');
  if (key) overEvents.check('key', key, 'key');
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

export function evaluateKey(field: string, key: string, bindings: Bindings): unknown {
  try {
    const value: unknown = compile(key)(bindings);
    // Unwraps CEL's unsigned integers.
    return value?.valueOf();
  } catch (error) {
    throw refusal('invalid', field, `failed on this message (${summaryOf(error)})`);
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
