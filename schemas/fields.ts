import { z } from 'zod';
import { type Issue, Refusal } from './errors.js';
import { isRecord } from './json.js';
import { limits, truncate } from './limits.js';

const mostIssuesReported = 20;

// Java serialisers and empty YAML keys both write null for "not set".
export function withoutNulls(value: unknown): unknown {
  if (!isRecord(value) || !Object.values(value).includes(null)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, member]) => member !== null));
}

/** An object that refuses unknown fields by name, so that a typo never becomes a default. */
export function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape, z.core.$strict>>> {
  const names = Object.keys(shape).join(', ');
  const unknownField = `is not a known field; ${names ? `use one of ${names}` : 'remove it'}`;
  const error = ({ code, input }: z.core.$ZodRawIssue): string | undefined => {
    if (code === 'unrecognized_keys') return unknownField;
    return code === 'invalid_type' && input !== undefined && names
      ? `must be an object, with fields from ${names}`
      : undefined;
  };
  return z.preprocess(withoutNulls, z.strictObject(shape, { error }));
}

/** One of a few words, in any letter case. */
export function choice<const Words extends readonly [string, ...string[]]>(words: Words): z.ZodType<Words[number]> {
  const canonical = (value: unknown): unknown =>
    (typeof value === 'string' && words.find((word) => word.toLowerCase() === value.trim().toLowerCase())) || value;
  return z.preprocess(canonical, z.enum(words));
}

/** Text, where a whole number stands for its digits. */
export function textOrNumber(text: z.ZodString): z.ZodType<string> {
  return z.preprocess(
    (value) => (typeof value === 'bigint' || Number.isSafeInteger(value) ? String(value) : value),
    text,
  );
}

export function identifier(maxLength: number): z.ZodString {
  return z
    .string()
    .regex(
      new RegExp(`^[A-Za-z0-9][A-Za-z0-9._-]{0,${maxLength - 1}}$`),
      `must be 1 to ${maxLength} letters, digits, dots, dashes or underscores, starting with a letter or digit`,
    );
}

export const jobKey = textOrNumber(identifier(128)).describe('Case-sensitive. Dots group jobs for filters.');
export const queueName = identifier(64);
export const handlerName = identifier(128);
export const calendarName = identifier(64);
export const topicName = z
  .string()
  .regex(
    /^(?!\.{1,2}$)[A-Za-z0-9._-]{1,249}$/,
    'must be a topic name: up to 249 letters, digits, dots, dashes or underscores',
  );

/** A key that the caller chose. The store compares it byte for byte. */
export const callerKey = textOrNumber(
  z
    .string()
    .min(1)
    .max(limits.keyLength)
    .refine((key) => key.isWellFormed() && !/\p{Cc}/u.test(key), 'must not hold control characters or broken Unicode'),
);

export const actorLabel = callerKey
  .optional()
  .describe("Who asks, for the audit. Default: `admin`. A named token's name takes its place.");

export const runId = textOrNumber(z.string().regex(/^[1-9]\d{0,14}$/, 'must be a run id, such as "1234"'));

const typeNames: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_type') return `must be ${typeNames[issue.expected] ?? issue.expected}`;
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_key') return issue.issues[0]?.message;
  if (issue.code !== 'too_big' && issue.code !== 'too_small') return undefined;
  const bound = issue.code === 'too_big' ? `at most ${issue.maximum}` : `at least ${issue.minimum}`;
  if (issue.origin !== 'string' && issue.origin !== 'array') return `must be ${bound}`;
  if (issue.code === 'too_small' && issue.minimum === 1) return 'must not be empty';
  return `must have ${bound} ${issue.origin === 'string' ? 'characters' : 'items'}`;
}

function toIssues(issue: z.core.$ZodIssue): Issue[] {
  // Of several forms, the one whose faults lie within the value is the one that was meant.
  const isWithin = ({ path, code }: z.core.$ZodIssue): boolean => path.length > 0 || code === 'unrecognized_keys';
  const [meant, other] = issue.code === 'invalid_union' ? issue.errors.filter((form) => form.every(isWithin)) : [];
  if (meant && !other) return meant.flatMap((each) => toIssues({ ...each, path: [...issue.path, ...each.path] }));
  const paths =
    issue.code === 'unrecognized_keys'
      ? issue.keys.slice(0, mostIssuesReported).map((key) => [...issue.path, key])
      : [issue.path];
  return paths.map((path) => ({ field: truncate(path.map(String).join('.'), 300), message: issue.message }));
}

/** The checked value, or a `Refusal` that names each field at fault. */
export function parse<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(value, { error: plainWords });
  if (result.success) return result.data;
  throw new Refusal(
    'invalid',
    result.error.issues.slice(0, mostIssuesReported).flatMap(toIssues).slice(0, mostIssuesReported),
  );
}
