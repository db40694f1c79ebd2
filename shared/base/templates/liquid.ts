import { CaptureTag, type Context, Liquid, type LiquidOptions, toValue } from 'liquidjs';
import { messageOf, refusal } from '../../../schemas/errors.js';
import { ExactDecimal } from '../../../schemas/exact-number.js';
import { stringifyJson } from '../../../schemas/json.js';
import { limits, truncate } from '../../../schemas/limits.js';
import { useZoneInDates } from './dates.js';
import { useExactNumbers } from './numbers.js';

export interface Rendering {
  scope: object;
  /** The zone in which the `date` filter reads and shows times. */
  timezone: string;
  /** Default: that of a chat message. */
  maxLength?: number;
}

const longestRender = 1000;
const mostAllocated = 5_000_000;

export function textOf(given: unknown): string {
  const value: unknown = toValue(given);
  if (value === null || value === undefined) return '';
  if (value instanceof Date) return value.toISOString();
  return typeof value === 'object' && !(value instanceof ExactDecimal) ? stringifyJson(value) : String(value);
}

/** Reads no file, and is bounded in time and size. */
export function boundedLiquid(timezone: string, options: LiquidOptions): Liquid {
  const liquid = new Liquid({
    templates: {},
    strictFilters: true,
    ownPropertyOnly: true,
    locale: 'en-US',
    parseLimit: limits.templateLength,
    renderLimit: longestRender,
    memoryLimit: mostAllocated,
    ...options,
  });
  // The first three read files, and `cycle` writes values unescaped.
  for (const tag of ['include', 'render', 'layout', 'cycle']) delete liquid.tags[tag];
  useExactNumbers(liquid);
  useZoneInDates(liquid, timezone);
  return liquid;
}

function engine(timezone: string, insert: (text: string) => string): Liquid {
  let [inserted, openCaptures] = [0, 0];
  const liquid = boundedLiquid(timezone, {
    outputEscape: (value: unknown) => {
      const text = textOf(value);
      inserted += text.length;
      if (inserted > mostAllocated) throw new Error('its values are over the limit on size');
      return openCaptures > 0 ? text : insert(text);
    },
  });
  liquid.registerFilter('raw', { raw: true, handler: textOf });
  // What is captured is a value like any other: filters see its plain text, and it is inserted when it is shown.
  class PlainCapture extends CaptureTag {
    override *render(context: Context): Generator<unknown, void, string> {
      openCaptures++;
      yield* super.render(context);
      openCaptures--;
    }
  }
  liquid.registerTag('capture', PlainCapture);
  return liquid;
}

function refusing<Result>(fault: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw refusal('invalid', '', `${fault} (${truncate(messageOf(error), 300)})`);
  }
}

export function checkTemplate(template: string): void {
  refusing('is not a usable Liquid template', () => engine('UTC', String).parse(template));
}

export function checkRenderedLength(length: number, most: number = limits.renderedLength): void {
  if (length > most) throw refusal('too-large', '', `gives over ${most} characters; shorten it, as with truncate`);
}

/** Each value that the template shows passes through `insert`. */
export function renderTemplate(
  template: string,
  { scope, timezone, maxLength }: Rendering,
  insert: (text: string) => string = String,
): string {
  const text = refusing('cannot be filled with these values', () =>
    String(engine(timezone, insert).parseAndRenderSync(template, scope)),
  );
  checkRenderedLength(text.length, maxLength);
  return text.toWellFormed();
}
