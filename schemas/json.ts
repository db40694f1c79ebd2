import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { messageOf, refusal } from './errors.js';
import { ExactDecimal, exactNumber } from './exact-number.js';
import { hasMoreValuesThan, replaceNumbers } from './json-scan.js';
import { describeBytes, limits } from './limits.js';

// Numbers that a double would round travel through the native parser and serialiser as strings behind this mark.
const mark = randomUUID();
const markedNumber = new RegExp(`"${mark}([^"]+)"`, 'g');
const mayHoldLongNumber = /[\d.]{16}|\d[eE][+-]?\d{3}/;

/** `JSON.parse` that keeps every digit. The text must be known to be JSON of bounded depth. */
export function parseJson(text: string): unknown {
  if (!mayHoldLongNumber.test(text)) return JSON.parse(text);
  const marked = replaceNumbers(text, (literal) =>
    typeof exactNumber(literal) === 'number' ? undefined : `"${mark}${literal}"`,
  );
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_name, value: unknown) =>
    typeof value === 'string' && value.startsWith(mark) ? exactNumber(value.slice(mark.length)) : value,
  );
}

/** Undefined for text that is not JSON. */
export function tryParseJson(text: string, parse: (text: string) => unknown = JSON.parse): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** Whether it is sure to hold no exact number. The check is shallow, which also ends a cycle. */
function isPlain(value: unknown, depth = 4): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint' && typeof value !== 'function';
  if (depth === 0 || value instanceof ExactDecimal || 'toJSON' in value) return false;
  return Object.values(value).every((member) => isPlain(member, depth - 1));
}

/** `JSON.stringify` that writes bigints and exact decimals as numbers, and nothing as `null`. */
export function stringifyJson(value: unknown, indent?: number): string {
  // Several times faster without a replacer.
  if (isPlain(value)) return JSON.stringify(value, null, indent) ?? 'null';
  let marked = false;
  const markExact = (_name: string, member: unknown): unknown => {
    if (typeof member !== 'bigint' && !(member instanceof ExactDecimal)) return member;
    marked = true;
    return mark + String(member);
  };
  const text = JSON.stringify(value, markExact, indent) ?? 'null';
  return marked ? text.replace(markedNumber, '$1') : text;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactDecimal);
}

/** A JSON value as text. `String()` throws on an object that has a member named `toString`. */
export function asText(value: unknown): string {
  return isRecord(value) || Array.isArray(value) ? stringifyJson(value) : String(value);
}

function withSortedNames(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedNames);
  if (!isRecord(value)) return value;
  const names = Object.keys(value).sort();
  return Object.fromEntries(names.map((name) => [name, withSortedNames(value[name])]));
}

/** The same text for equal values, whatever the order of their members. */
export function canonicalJson(value: unknown): string {
  return stringifyJson(withSortedNames(value));
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (!isRecord(value) && !Array.isArray(value)) return false;
  return depth === 0 || Object.values(value).some((member) => isDeeperThan(member, depth - 1));
}

export function checkDepth(value: unknown, maxDepth: number = limits.jsonDepth): void {
  if (isDeeperThan(value, maxDepth))
    throw refusal('too-large', '', `is nested over ${limits.jsonDepth} deep; flatten it`);
}

/** For text that is about to be parsed. */
export function checkValueCount(text: string): void {
  if (hasMoreValuesThan(text, limits.jsonValues))
    throw refusal('too-large', '', `holds over ${limits.jsonValues} values; split it`);
}

export function checkSize(bytes: number, maxBytes: number): void {
  if (bytes <= maxBytes) return;
  const sizes = `is ${describeBytes(bytes)}, over the limit of ${describeBytes(maxBytes)}`;
  throw refusal('too-large', '', `${sizes}; keep large data elsewhere and pass a reference to it`);
}

/** The JSON of a value that a program handed over, refused when it has none or breaks a limit. */
export function boundedJson(value: unknown, maxBytes: number): string {
  let text: string;
  try {
    text = stringifyJson(value);
  } catch (error) {
    throw refusal('invalid', '', `cannot be written as JSON (${messageOf(error).split('\n')[0]})`);
  }
  checkSize(Buffer.byteLength(text), maxBytes);
  checkDepth(JSON.parse(text));
  return text;
}

/** The numbers of the lines that are not valid UTF-8, counted from 1. */
export function* linesNotUtf8(bytes: Uint8Array): Generator<number> {
  // Latin-1 gives one character for each byte, and back.
  const lines = Buffer.from(bytes)
    .toString('latin1')
    .split(/\r\n?|\n/);
  for (const [index, line] of lines.entries()) {
    if (/[\x80-\xff]/.test(line) && !isUtf8(Buffer.from(line, 'latin1'))) yield index + 1;
  }
}

export function decodeText(bytes: Uint8Array): string {
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  const [line] = linesNotUtf8(bytes);
  throw refusal('invalid', '', `is not valid UTF-8 at line ${line}; save or send it as UTF-8`);
}

/** Reads JSON that came from outside, within the limits on size and depth. */
export function readJson(
  bytes: Uint8Array | null,
  { maxBytes = limits.messageBytes, maxDepth = limits.jsonDepth }: { maxBytes?: number; maxDepth?: number } = {},
): unknown {
  if (!bytes?.length) throw refusal('invalid', '', 'is empty; send JSON');
  checkSize(bytes.length, maxBytes);
  const text = decodeText(bytes);
  checkValueCount(text);
  let rounded: unknown;
  try {
    rounded = JSON.parse(text);
  } catch (error) {
    throw refusal('invalid', '', `is not valid JSON (${messageOf(error)})`);
  }
  checkDepth(rounded, maxDepth);
  return mayHoldLongNumber.test(text) ? parseJson(text) : rounded;
}
