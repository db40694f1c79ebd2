import { toMillis } from '../../../schemas/time.js';
import type { TrialRequest } from '../../../schemas/trial.js';
import { runMessage, traceHeader } from '../../core/handlers/run-message.js';
import type { RunFacts } from '../../core/handlers/template-scope.js';
import type { OutboundRequest } from '../../platform/outbound/client.js';
import type { Timeouts } from '../../platform/outbound/exchange.js';
import type { HttpParams, RequestParams } from './params.js';
import type { Content, RequestTemplates } from './templates.js';

type Headers = Record<string, string>;

/** Lets a target de-duplicate and report back, whatever the body holds. */
function runHeaders(run: RunFacts): Headers {
  return {
    // A header holds ASCII only, and a run's key may be any text.
    'Idempotency-Key': encodeURI(run.idempotencyKey),
    'Belfry-Run-Id': run.id,
    'Belfry-Attempt': String(run.attempt),
  };
}

/** Of two names that differ only in case, the later stays. */
function merged(...all: Headers[]): Headers {
  const entries = all.flatMap((headers) => Object.entries(headers));
  return Object.fromEntries(new Map(entries.map((entry) => [entry[0].toLowerCase(), entry])).values());
}

export function timeoutsOf({ connectTimeout, readTimeout }: RequestParams): Timeouts {
  return {
    connectTimeout: connectTimeout ? toMillis(connectTimeout) : undefined,
    readTimeout: readTimeout ? toMillis(readTimeout) : undefined,
  };
}

function defaultContent(run: RunFacts, method: string): Content | undefined {
  return method === 'GET' || method === 'HEAD' ? undefined : { type: 'application/json', text: runMessage(run) };
}

/** The request that does a run's work, apart from its address. */
export function workRequest(
  run: RunFacts,
  { method = 'POST', headers, body }: RequestParams,
  templates: RequestTemplates,
): { method: string; headers: Headers; body: string | undefined } {
  const own = templates.headers(headers);
  const [, type] = Object.entries(own).findLast(([name]) => name.toLowerCase() === 'content-type') ?? [];
  const content = body === undefined ? defaultContent(run, method) : templates.body(body, type);
  return {
    method,
    headers: merged(runHeaders(run), traceHeader(run), content ? { 'Content-Type': content.type } : {}, own),
    body: content?.text,
  };
}

export function shownRequest(
  run: RunFacts,
  params: RequestParams,
  templates: RequestTemplates,
): Omit<TrialRequest, 'url'> {
  const { body = null, ...request } = workRequest(run, params, templates);
  return { ...request, body, confirmUrl: params.confirmUrl && templates.url('confirmUrl', params.confirmUrl) };
}

/** The request that asks what became of an attempt. */
export function confirmRequest(
  run: RunFacts,
  params: Partial<HttpParams> & { confirmUrl: string },
  templates: RequestTemplates,
): Pick<OutboundRequest, 'url' | 'method' | 'headers'> {
  const url = new URL(templates.url('confirmUrl', params.confirmUrl));
  const query = new URLSearchParams({
    runId: run.id,
    job: run.job,
    key: run.key,
    attempt: String(run.attempt),
    scheduledFor: run.scheduledFor.toISOString(),
    shard: String(run.shard),
    shards: String(run.shards),
  });
  // `searchParams` would re-encode the query that is already there.
  url.search = url.search ? `${url.search}&${query}` : String(query);
  // The job's headers may hold credentials meant for `url` alone.
  const isSameOrigin = params.url && url.origin === new URL(templates.url('url', params.url)).origin;
  const headers = merged(runHeaders(run), isSameOrigin ? templates.headers(params.headers) : {});
  return { url: url.href, method: 'GET', headers };
}
