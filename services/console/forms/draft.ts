import { ExactDecimal } from '../../../schemas/exact-number.js';

/** What a form holds so far, in the shape of the request that it will make. */
export type Draft = Record<string, unknown>;

export function isDraft(value: unknown): value is Draft {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactDecimal);
}

export function valueAt(draft: Draft, path: string): unknown {
  return path.split('.').reduce<unknown>((value, name) => (isDraft(value) ? value[name] : undefined), draft);
}

/** Undefined removes the field, and any object that this leaves empty. */
export function withValue(draft: Draft, path: string, value: unknown): Draft {
  const [name = '', ...rest] = path.split('.');
  const child = draft[name];
  const inner = rest.length > 0 ? withValue(isDraft(child) ? child : {}, rest.join('.'), value) : undefined;
  const next = inner ? (Object.keys(inner).length > 0 ? inner : undefined) : value;
  return Object.fromEntries(Object.entries({ ...draft, [name]: next }).filter(([, each]) => each !== undefined));
}
