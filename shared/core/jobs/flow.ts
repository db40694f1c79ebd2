import { refusal } from '../../../schemas/errors.js';
import type { LimitRule, RateWindow } from '../../../schemas/flow.js';
import { breakerDefaults, inFull, rateWindows } from '../../../schemas/flow.js';
import type { JobDefinition, JobSettings } from '../../../schemas/job.js';
import { parseJson } from '../../../schemas/json.js';
import { limits } from '../../../schemas/limits.js';
import { toMillis } from '../../../schemas/time.js';
import { Language, summaryOf } from '../../base/expressions/language.js';
import { hashOf } from '../../base/hash.js';
import { systemPrefix } from '../access/system-jobs.js';

const overRuns = new Language<{ input: unknown; key: string; job: string }>(
  { input: 'dyn', key: 'string', job: 'string' },
  'input.shop',
);

/** Something that lets only so many attempts start. Those that have one name have one count. */
export type Limit = { name: string; by?: string | undefined; group?: string | undefined } & (
  | { kind: 'concurrency'; limit: number }
  | { kind: 'rate'; limit: string; windows: RateWindow[] }
  | { kind: 'breaker'; failures: number; openFor: number; revision: string }
);
export type LimitOf<Kind extends Limit['kind']> = Limit & { kind: Kind };

/** What holds a job's runs back. */
export interface Flow {
  /** Those with a `by` stand for one limit for each of its values; see `forKey`. */
  limits: Limit[];
  breaker: LimitOf<'breaker'> | undefined;
  /** The different expressions in `by` and `fairBy`. Their values together are a run's flow key. */
  expressions: string[];
  /** Starts every flow key, and changes with the expressions. */
  signature: string;
}

/** Each `by` and `fairBy`, with the field that holds it. */
function expressionsOf({ concurrency, rate, fairBy }: JobDefinition): [field: string, source: string][] {
  const given = [
    ...inFull(concurrency).map(({ by }) => ['concurrency.by', by]),
    ...inFull(rate).map(({ by }) => ['rate.by', by]),
    ['fairBy', fairBy],
  ];
  return given.filter((pair): pair is [string, string] => pair[1] !== undefined);
}

export function checkFlow(definition: JobDefinition): void {
  const expressions = expressionsOf(definition);
  for (const [field, source] of expressions) overRuns.check(field, source, 'key');
  if (new Set(expressions.map(([, source]) => source)).size > limits.limitKeysPerJob) {
    throw refusal(
      'too-large',
      '',
      `A job may have at most ${limits.limitKeysPerJob} different values of by and fairBy`,
    );
  }
  for (const field of ['concurrency', 'rate'] as const) {
    if (!inFull<unknown>(definition[field]).some(({ group }) => group?.startsWith(systemPrefix))) continue;
    throw refusal(
      'invalid',
      `${field}.group`,
      `must not start with "${systemPrefix}", which is kept for built-in jobs`,
    );
  }
}

export function breakerName(job: string): string {
  return `breaker:${job}`;
}

/** Changes with all that may make a failing job work. */
function revisionOf({ handler, params, timeout, breaker }: JobSettings): string {
  return hashOf(handler, params, timeout, breaker).slice(0, 12);
}

function readFlow(settings: JobSettings): Flow {
  const { key } = settings;
  // The jobs of a group may each find the same value in another way.
  const named = (kind: string, { by, group }: LimitRule<unknown>): string =>
    `${kind}:${group ? `@${group}` : by ? `${key}:${hashOf(by).slice(0, 8)}` : key}`;
  const { failures = breakerDefaults.failures, openFor = breakerDefaults.openFor } = settings.breaker ?? {};
  const breaker =
    settings.breaker &&
    ({
      kind: 'breaker',
      name: breakerName(key),
      failures,
      openFor: toMillis(openFor),
      revision: revisionOf(settings),
    } as const);
  const expressions = [...new Set(expressionsOf(settings).map(([, source]) => source))].sort();
  return {
    limits: [
      ...(breaker ? [breaker] : []),
      ...inFull(settings.rate).map(
        (rule): Limit => ({ ...rule, kind: 'rate', name: named('rate', rule), windows: rateWindows(rule.limit) }),
      ),
      ...inFull(settings.concurrency).map(
        (rule): Limit => ({ ...rule, kind: 'concurrency', name: named('concurrency', rule) }),
      ),
    ],
    breaker,
    expressions,
    signature: hashOf(expressions).slice(0, 8),
  };
}

const flows = new WeakMap<JobSettings, Flow>();

/** Nothing, for the usual job. */
export function flowOf(settings: JobSettings): Flow | undefined {
  if (!(settings.concurrency || settings.rate || settings.fairBy || settings.breaker)) return undefined;
  if (!flows.has(settings)) flows.set(settings, readFlow(settings));
  return flows.get(settings);
}

export function isKeyed(settings: JobSettings): boolean {
  return Number(flowOf(settings)?.expressions.length) > 0;
}

type KeyedRun = { job: string; runKey: string; input?: string | null | undefined };

/** The value of each of the flow's expressions. Refuses a run on which one fails. */
export function valuesOf({ expressions }: Flow, { job, runKey: key, input }: KeyedRun): string[] {
  const bindings = overRuns.bind({ input: parseJson(input ?? 'null'), key, job });
  return expressions.map((source) => {
    let value: unknown;
    try {
      value = overRuns.compile(source)(bindings)?.valueOf();
    } catch (error) {
      throw refusal('invalid', '', `"${source}" failed on this run (${summaryOf(error)})`);
    }
    if (value !== undefined && typeof value !== 'object') return String(value);
    throw refusal('invalid', '', `"${source}" gave neither text nor a number for this run`);
  });
}

export function flowKeyOf(flow: Flow, run: KeyedRun): string {
  return [flow.signature, ...valuesOf(flow, run).map((value) => hashOf(value).slice(0, 16))].join(':');
}

/** The limits that hold for this flow key alone. Nothing, if it was made by other expressions than the job now has. */
export function forKey({ limits: all, expressions, signature }: Flow, flowKey: string): Limit[] | undefined {
  const [madeBy, ...hashes] = flowKey.split(':');
  if (madeBy !== signature) return undefined;
  return all.flatMap((limit) =>
    limit.by ? { ...limit, name: `${limit.name}:${hashes[expressions.indexOf(limit.by)]}` } : [],
  );
}

export function expiryOf({ expireAfter }: JobSettings): number | null {
  return expireAfter ? toMillis(expireAfter) : null;
}
