import { Refusal } from '../../../schemas/errors.js';
import { readJson, stringifyJson } from '../../../schemas/json.js';
import { describeBytes, limits, truncate } from '../../../schemas/limits.js';
import type { Secrets } from '../../base/secrets.js';
import { handOverFor } from '../../core/handlers/hand-over.js';
import {
  DroppedOutput,
  PermanentError,
  type RunContext,
  TargetError,
  UnknownOutcomeError,
} from '../../core/handlers/handler.js';
import { attemptOf } from '../../core/worker/attempt.js';
import { isSuccess, isTransient, type OutboundReply, retryAfter, textOf } from '../../platform/outbound/reply.js';
import { bindReply, conditionReads, evaluate, type Undecided } from './conditions.js';
import type { RequestParams } from './params.js';

const shownLength = 1000;

interface Body {
  text: string;
  /** Only if the whole of it was read, and is JSON. */
  json?: unknown;
  /** Why a condition cannot read it. */
  fault?: string;
}

/** `undecided`: a condition failed on a reply whose status says that the work may be done. */
type Judgement = { kind: 'succeeded' } | { kind: 'failed' | 'permanent' | 'undecided'; note?: string };

interface JudgedReply {
  reply: OutboundReply;
  body: Body;
  failure: Error | undefined;
}

function readBody(reply: OutboundReply): Body {
  const text = textOf(reply);
  if (reply.truncated) return { text, fault: `is over ${describeBytes(reply.body.length)}` };
  try {
    return { text, json: readJson(Buffer.from(text), { maxBytes: Number.POSITIVE_INFINITY }) };
  } catch (error) {
    const isTooLarge = error instanceof Refusal && error.code === 'too-large' && /^\s*[[{]/.test(text);
    return isTooLarge ? { text, fault: 'is nested too deep, or holds too many values' } : { text };
  }
}

function byStatus(reply: OutboundReply): Judgement {
  if (isSuccess(reply)) return { kind: 'succeeded' };
  if (isTransient(reply)) return { kind: 'failed' };
  const isRedirect = reply.status >= 300 && reply.status < 400;
  return { kind: 'permanent', ...(isRedirect && { note: 'redirects are not followed' }) };
}

function undecided(field: string, source: string, { why }: Undecided, { json, fault }: Body): Judgement {
  const aboutBody = fault ? `the body ${fault}` : json === undefined ? `${why}; the body is not JSON` : why;
  const cause = conditionReads(source, 'body') ? aboutBody : why;
  return { kind: 'undecided', note: `${field} cannot judge this reply, so the work may have been done: ${cause}` };
}

function judge(reply: OutboundReply, body: Body, { succeedsIf, permanentIf }: RequestParams): Judgement {
  const usual = byStatus(reply);
  const asksToWait = reply.status === 429 && retryAfter(reply) !== undefined;
  if (asksToWait || !(succeedsIf ?? permanentIf)) return usual;
  const value = body.json === undefined ? body.text : body.json;
  const bindings = bindReply({ status: reply.status, headers: reply.headers, body: body.fault ? undefined : value });

  const isPermanent = permanentIf ? evaluate(permanentIf, bindings) : false;
  if (isPermanent === true) return { kind: 'permanent', note: 'permanentIf is true' };
  if (!succeedsIf) {
    const isUnclear = permanentIf && isPermanent && !isPermanent.lacksField && isSuccess(reply);
    return isUnclear ? undecided('permanentIf', permanentIf, isPermanent, body) : usual;
  }
  // `body.code == 0` was not written with a 500 in mind, whose body may hold a code that was never set.
  if (!isSuccess(reply) && !conditionReads(succeedsIf, 'status')) return usual;
  const succeeds = evaluate(succeedsIf, bindings);
  if (succeeds === true) return { kind: 'succeeded' };
  if (!isSuccess(reply)) return usual;
  return succeeds
    ? undecided('succeedsIf', succeedsIf, succeeds, body)
    : { kind: 'failed', note: 'succeedsIf is false' };
}

function startOf({ text, json }: Body, secrets: Secrets): string {
  // Some servers escape every slash and all that is not ASCII, which people cannot read and which would hide a secret.
  const plain = json !== undefined && /\\[u/]/.test(text) ? stringifyJson(json) : text;
  // Masked first, since a cut could leave half a secret.
  return truncate(
    secrets
      .redact(plain)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
    shownLength,
  );
}

export function judgeReply(reply: OutboundReply, run: RunContext, params: RequestParams): JudgedReply {
  const body = readBody(reply);
  const judgement = judge(reply, body, params);
  if (judgement.kind === 'succeeded') return { reply, body, failure: undefined };
  const { claim, secrets } = attemptOf(run);
  const { kind, note } = judgement;
  const start = startOf(body, secrets);
  const aside = note ? ` (${truncate(secrets.redact(note), shownLength)})` : '';
  const message = `HTTP ${reply.status}${aside}${start && `: ${start}`}`;
  const failure = (): Error => {
    // A retry would do the work again, and get the same reply. Only a job that can find out what happened goes on.
    if (kind === 'undecided' && claim.settings.onUnknown === 'confirm') return new UnknownOutcomeError(message);
    if (kind !== 'failed') return new PermanentError(message);
    const delay = retryAfter(reply);
    // A 503 that names a time is still an outage, and no fault of the rate.
    const details = reply.status === 429 ? { isRepeatable: true } : ({ target: 'failing' } as const);
    return new TargetError(message, { kind: 'failed', retryAfter: delay, ...details });
  };
  return { reply, body, failure: failure() };
}

/** The target has done the work, so a reply too large to keep must not fail the run. */
function outputOf({ reply, body: { text, json } }: JudgedReply, run: RunContext): unknown {
  const output = json === undefined ? text || null : json;
  if (!reply.truncated && Buffer.byteLength(stringifyJson(output)) <= limits.outputBytes) return output;
  const most = describeBytes(limits.outputBytes);
  run.log(`The reply is over ${most}, so it is not kept as the output`, 'warn');
  return new DroppedOutput(`was a reply of over ${most}, which Belfry does not keep`);
}

export function resultOf(judged: JudgedReply, run: RunContext, params: RequestParams): unknown {
  if (judged.failure) throw judged.failure;
  return handOverFor(params) ?? outputOf(judged, run);
}
