import type { ASTNode } from '@marcbachmann/cel-js';
import { refusal } from '../../../schemas/errors.js';
import { secretReference } from '../../../schemas/secret-reference.js';
import { type Bindings, Language, summaryOf } from '../../base/expressions/language.js';
import type { RequestParams } from './params.js';

export interface ReplyFacts {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  /** Parsed if it is JSON, and else its text. Undefined if it could not be read. */
  body: unknown;
}

/** Why a condition gave neither true nor false. */
export interface Undecided {
  why: string;
  /** The reply is just not of the kind that the condition looks for. */
  lacksField: boolean;
}

const language = new Language<ReplyFacts>(
  { status: 'int', headers: 'map<string, string>', body: 'dyn' },
  'body.code == 0',
);

export function checkConditions({ succeedsIf, permanentIf }: RequestParams): void {
  for (const [field, source] of Object.entries({ succeedsIf, permanentIf })) {
    if (source === undefined) continue;
    if (source.search(secretReference) >= 0) throw refusal('invalid', field, 'cannot hold a secret; remove it');
    language.check(field, source, 'condition');
  }
}

function reads(part: unknown, name: string): boolean {
  if (Array.isArray(part)) return part.some((each) => reads(each, name));
  const node = part as Partial<ASTNode> | null;
  if (!node?.op || node.op === 'value') return false;
  return node.op === 'id' ? node.args === name : reads(node.args, name);
}

export function conditionReads(source: string | undefined, name: keyof ReplyFacts): boolean {
  return source !== undefined && reads(language.compile(source).ast, name);
}

export function bindReply(facts: ReplyFacts): Bindings {
  const bindings = language.bind(facts);
  const headers = bindings.headers as Map<string, string>;
  const { get, has } = Map.prototype;
  Object.assign(headers, {
    get: (name: unknown) => get.call(headers, String(name).toLowerCase()),
    has: (name: unknown) => has.call(headers, String(name).toLowerCase()),
  });
  return bindings;
}

export function evaluate(source: string, bindings: Bindings): boolean | Undecided {
  try {
    const answer: unknown = language.compile(source)(bindings);
    return typeof answer === 'boolean' ? answer : { why: 'it gave neither true nor false', lacksField: false };
  } catch (error) {
    return { why: summaryOf(error), lacksField: (error as { code?: string }).code === 'no_such_key' };
  }
}
