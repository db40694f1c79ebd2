import { stringifyJson } from '../../../schemas/json.js';
import { limits } from '../../../schemas/limits.js';
import { toMillis } from '../../../schemas/time.js';
import type { RunContext } from '../../core/handlers/handler.js';
import { runMessage, traceHeader } from '../../core/handlers/run-message.js';
import type { RunIdentity } from '../../core/worker/identity.js';
import type { OutboundRequest } from '../../platform/outbound/client.js';
import type { HttpParams } from './params.js';

export type CalledRun = RunIdentity & Pick<RunContext, 'signal'>;

/** Lets a target de-duplicate and report back, whatever the body holds. */
function runHeaders(run: CalledRun): Record<string, string> {
  return {
    // A header holds ASCII only, and a run's key may be any text.
    'Idempotency-Key': encodeURI(run.idempotencyKey),
    'Belfry-Run-Id': run.id,
    'Belfry-Attempt': String(run.attempt),
  };
}

function bounds(run: CalledRun, params: Partial<HttpParams>): Omit<OutboundRequest, 'url' | 'method'> {
  return {
    connectTimeout: params.connectTimeout ? toMillis(params.connectTimeout) : undefined,
    readTimeout: params.readTimeout ? toMillis(params.readTimeout) : undefined,
    maxBytes: limits.outputBytes,
    signal: run.signal,
  };
}

function contentOf(run: RunContext, { method, body }: HttpParams): { type: string; text: string } | undefined {
  if (typeof body === 'string') return { type: 'text/plain; charset=utf-8', text: body };
  if (body !== undefined) return { type: 'application/json', text: stringifyJson(body) };
  return method === 'GET' || method === 'HEAD' ? undefined : { type: 'application/json', text: runMessage(run) };
}

/** The request that does a run's work. */
export function workRequest(run: RunContext, params: HttpParams): OutboundRequest {
  const content = contentOf(run, params);
  return {
    ...bounds(run, params),
    url: params.url,
    method: params.method ?? 'POST',
    headers: {
      ...runHeaders(run),
      ...traceHeader(run),
      ...(content && { 'Content-Type': content.type }),
      ...params.headers,
    },
    body: content?.text,
  };
}

/** The request that asks what became of an attempt. */
export function confirmRequest(run: CalledRun, params: Partial<HttpParams>, confirmUrl: string): OutboundRequest {
  const url = new URL(confirmUrl);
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
  const jobHeaders = params.url && url.origin === new URL(params.url).origin ? params.headers : {};
  return { ...bounds(run, params), url: url.href, method: 'GET', headers: { ...runHeaders(run), ...jobHeaders } };
}
