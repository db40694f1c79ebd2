import type { ASTNode, ParseResult } from '@marcbachmann/cel-js';
import { Environment } from '@marcbachmann/cel-js';
import { messageOf, refusal } from '../../../schemas/errors.js';
import { ExactDecimal } from '../../../schemas/exact-number.js';
import { isRecord } from '../../../schemas/json.js';
import { memoize } from '../memoize.js';

export type Bindings = Record<string, unknown>;

// CEL keeps the name `type` for itself, so users' expressions are rewritten to this one.
const typeAlias = 'event_type';

// JSON does not tell 10 from 10.0, so arithmetic must not depend on which a value happens to be.
const arithmetic: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
};

const resultTypes = {
  condition: { types: ['bool'], words: 'true or false' },
  key: { types: ['string', 'int', 'uint'], words: 'text or a whole number' },
};

function offsetsOfType(part: unknown): number[] {
  if (Array.isArray(part)) return part.flatMap(offsetsOfType);
  const node = part as Partial<ASTNode> | null;
  if (!node?.op || node.op === 'value') return [];
  return node.op === 'id' && node.args === 'type' ? [node.start ?? 0] : offsetsOfType(node.args);
}

/** Whole numbers become CEL's integers, which keep every digit. */
function toCel(value: unknown): unknown {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (value instanceof ExactDecimal) return value.valueOf();
  if (Array.isArray(value)) return value.map(toCel);
  return isRecord(value) ? new Map(Object.entries(value).map(([name, member]) => [name, toCel(member)])) : value;
}

/** Of an error from CEL, on one line. */
export function summaryOf(error: unknown): string {
  return ((error as { summary?: string }).summary ?? messageOf(error)).replaceAll(typeAlias, 'type');
}

/** CEL over one set of variables. */
export class Language<Facts extends object> {
  /** What it answers takes `bind`'s result, and throws CEL's own errors. */
  readonly compile: (source: string) => ParseResult;

  /** @param variables The CEL type of each. */
  constructor(
    private readonly variables: Record<keyof Facts, string>,
    private readonly example: string,
  ) {
    const environment = new Environment({ enableOptionalTypes: true });
    for (const [name, type] of Object.entries<string>(variables))
      environment.registerVariable(name === 'type' ? typeAlias : name, type);
    for (const [sign, compute] of Object.entries(arithmetic)) {
      for (const operands of [`int ${sign} double`, `double ${sign} int`]) {
        environment.registerOperator(`${operands}: double`, (left, right) => compute(Number(left), Number(right)));
      }
    }
    this.compile = memoize(10_000, (source: string) => {
      const parsed = environment.parse(source);
      if (!('type' in variables)) return parsed;
      let text = source;
      for (const offset of offsetsOfType(parsed.ast).sort((left, right) => right - left)) {
        text = text.slice(0, offset) + typeAlias + text.slice(offset + 'type'.length);
      }
      return environment.parse(text);
    });
  }

  /** Refuses an expression that could never give such a result. */
  check(field: string, source: string, result: keyof typeof resultTypes): void {
    let type: string | undefined;
    try {
      const checked = this.compile(source).check();
      if (checked.error) throw checked.error;
      type = checked.type;
    } catch (error) {
      const names = Object.keys(this.variables);
      const hint = `It may use ${names.slice(0, -1).join(', ')} and ${names.at(-1)}, as in ${this.example}`;
      throw refusal('invalid', field, `is not a valid CEL expression (${summaryOf(error)}). ${hint}`);
    }
    const { types, words } = resultTypes[result];
    if (!['dyn', ...types].includes(type ?? ''))
      throw refusal('invalid', field, `must give ${words}, but gives ${type}`);
  }

  bind(facts: Facts): Bindings {
    const bindings: Bindings = {};
    for (const name in this.variables) bindings[name === 'type' ? typeAlias : name] = toCel(facts[name]);
    return bindings;
  }
}
