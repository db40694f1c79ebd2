import { type Draft, isDraft, withValue } from '../forms/draft.js';

export const limitKinds = ['concurrency', 'rate'] as const;
export type LimitKind = (typeof limitKinds)[number];

/** With `concurrency: 5` as `{ limit: 5 }`, so that the same fields edit both. */
export function withLimitsInFull(draft: Draft, kinds: LimitKind[]): Draft {
  const short = kinds.filter((kind) => (draft[kind] ?? undefined) !== undefined && !isDraft(draft[kind]));
  return { ...draft, ...Object.fromEntries(short.map((kind) => [kind, { limit: draft[kind] }])) };
}

/** The other way. A limit that was not edited stays as `before` has it. */
export function withLimitsAsWritten(typed: Draft, before: Draft, kinds: LimitKind[]): Draft {
  return kinds.reduce((draft, kind) => {
    const rule = typed[kind];
    const isPlain = isDraft(rule) && rule !== before[kind] && Object.keys(rule).join() === 'limit';
    return isPlain ? withValue(draft, kind, rule.limit) : draft;
  }, typed);
}
