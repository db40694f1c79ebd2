import {
  AssignTag,
  Context,
  Drop,
  EchoTag,
  Filter,
  type Liquid,
  Output,
  Parser,
  type Scope,
  type Template,
  type TopLevelToken,
  toValue,
  toValueSync,
  UndefinedVariableError,
} from 'liquidjs';
import { messageOf, Refusal, refusal } from '../../../schemas/errors.js';
import { isRecord } from '../../../schemas/json.js';
import { limits, truncate } from '../../../schemas/limits.js';
import { memoize } from '../memoize.js';
import { boundedLiquid, textOf } from './liquid.js';
import { keepDigitsOfLiterals } from './numbers.js';

/** A value that a template shows. It is kept apart from the author's text, so that it is never read as such. */
export class Inserted {
  readonly text: string;

  constructor(
    readonly value: unknown,
    /** As the author wrote it. */
    private readonly tag: string,
    /** The last one that it passed through. */
    readonly filter: string | undefined,
  ) {
    this.text = textOf(value).toWellFormed();
    if (typeof value === 'number' && !Number.isFinite(value)) this.refuse(`gives ${value}, which is no number`);
  }

  refuse(fault: string): never {
    throw refusal('invalid', '', `${truncate(this.tag, 200)} ${fault}`);
  }

  /** For a place that takes only text. Many programs write null for a value that is missing. */
  toString(): string {
    return this.value === null ? this.refuse('is null; give it a value, or a default') : this.text;
  }
}

/** A string is one stretch of the template's own text. */
export type Piece = string | Inserted;

const takingNull = ['default', 'json', 'jsonify'];

/** Makes each tag that shows a value give an `Inserted`, however deep the tag lies. */
class InsertingParser extends Parser {
  constructor(private readonly engine: Liquid) {
    super(engine);
  }

  override parseToken(token: TopLevelToken, rest: TopLevelToken[]): ReturnType<Parser['parseToken']> {
    const node = super.parseToken(token, rest);
    keepDigitsOfLiterals(node);
    if (!(node instanceof Output || node instanceof EchoTag || node instanceof AssignTag)) return node;
    for (const value of node.arguments()) {
      const { filters } = value as Output['value'];
      const [first, last] = [filters[0]?.name, filters.at(-1)?.name];
      const inserted = (given: unknown): Inserted => new Inserted(toValue(given) ?? null, token.getText(), last);
      // Other filters would quietly make null into 0 or empty text.
      if (first && !takingNull.includes(first))
        filters.unshift(this.filter((given) => given ?? String(inserted(given))));
      if (!(node instanceof AssignTag)) filters.push(this.filter(inserted));
    }
    return node;
  }

  private filter(change: (value: unknown) => unknown): Filter {
    // Liquid has no public way to make the token of a filter, and reads only these two members of it.
    const token = { name: '', args: [] } as unknown as ConstructorParameters<typeof Filter>[0];
    return new Filter(token, change, this.engine);
  }
}

/** Liquid would take a member of null for null, and the `size` that an object lacks for the count of its members. */
class StrictContext extends Context {
  override readProperty(holder: Scope, name: string | number | Drop): unknown {
    if (holder === null) return undefined;
    if (!isRecord(holder) || holder instanceof Drop) return super.readProperty(holder, name);
    const key = String(toValue(name));
    return Object.hasOwn(holder, key) ? holder[key] : undefined;
  }
}

export const engineIn: (timezone: string) => Liquid = memoize(100, (timezone: string) => {
  // A body may be as long as its job.
  const liquid = boundedLiquid(timezone, { strictVariables: true, parseLimit: limits.batchBytes });
  delete liquid.filters.raw;
  return liquid;
});

/** Throws Liquid's own errors. */
export function parsePieces(template: string, timezone: string): Template[] {
  return new InsertingParser(engineIn(timezone)).parse(template);
}

const parsed = memoize(2000, (zoneAndText: string) => {
  const end = zoneAndText.indexOf('\n');
  return parsePieces(zoneAndText.slice(end + 1), zoneAndText.slice(0, end));
});

export function hasTags(text: string): boolean {
  return /\{[{%]/.test(text);
}

function asRefusal(error: unknown): Refusal {
  const { originalError } = error as { originalError?: unknown };
  if (originalError instanceof Refusal) return originalError;
  if (!(error instanceof UndefinedVariableError))
    return refusal('invalid', '', `cannot be filled with these values (${truncate(messageOf(error), 300)})`);
  return refusal('invalid', '', `${truncate(error.token.getText(), 200)} is missing; give it a value, or a default`);
}

/** Renders templates in which a missing value is refused by name. All of them share one bound on time and size. */
export class PieceRenderer {
  private first: Context | undefined;
  private length = 0;

  constructor(
    private readonly scope: object,
    private readonly timezone: string,
  ) {}

  render(template: string): Piece[] {
    if (!hasTags(template)) return [template];
    const pieces: Piece[] = [];
    const write = (given: unknown): void => {
      const piece = given instanceof Inserted ? given : String(given);
      this.count(typeof piece === 'string' ? piece : piece.text);
      pieces.push(piece);
    };
    const { renderer, options } = engineIn(this.timezone);
    // `if` and `default` may ask for a value that is missing. `assign` goes by the engine's options, and may not.
    const context = new StrictContext(this.scope, { ...options, lenientIf: true }, { sync: true }, this.first);
    this.first ??= context;
    try {
      toValueSync(renderer.renderTemplates(this.parse(template), context, { write, buffer: '' }));
    } catch (error) {
      throw asRefusal(error);
    }
    return pieces;
  }

  /** Whether the template is one `{{ value }}` and nothing else. */
  isOneValue(template: string): boolean {
    const nodes = hasTags(template) ? this.parse(template) : [];
    return nodes.length === 1 && nodes[0] instanceof Output;
  }

  private parse(template: string): Template[] {
    return parsed(`${this.timezone}\n${template}`);
  }

  private count(text: string): void {
    this.length += text.length;
    if (this.length > limits.renderedRequestLength)
      throw refusal('too-large', '', `gives over ${limits.renderedRequestLength} characters; send less in one run`);
  }
}
