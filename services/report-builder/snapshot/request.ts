import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { describeBytes, limits } from '../../../schemas/limits.js';
import { formatDuration } from '../../../schemas/time.js';
import { dial } from '../../../shared/outbound/dial.js';
import { withoutBrackets } from '../../../shared/outbound/guard.js';
import { OutboundError } from '../../../shared/outbound/outbound-error.js';
import { PermanentError } from '../../../shared/worker/handler.js';
import { type Access, codeOf } from './access.js';

export interface ClusterReply {
  status: number;
  body: string;
}

/** Asks a cluster for a path. Its errors hold nothing that the cluster, a file or a plugin said. */
export type Get = (path: string, accept: string) => Promise<ClusterReply>;

// A longer delay overflows Node's timers, which then fire at once.
const longestTimer = 2 ** 31 - 1;

class RequestError extends Error {}

async function signIn({ config }: Access, accept: string): Promise<RequestOptions> {
  const options: RequestOptions = { headers: { Accept: accept, 'User-Agent': 'Belfry' } };
  await config.applyToHTTPSOptions(options).catch((error: unknown) => {
    throw new RequestError(`Its credentials could not be loaded (${codeOf(error) ?? 'try the context with kubectl'})`);
  });
  return options;
}

async function readBody(reply: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of reply) {
    size += chunk.length;
    if (size > limits.clusterPageBytes) {
      throw new PermanentError(`One page of a list is over ${describeBytes(limits.clusterPageBytes)}`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

// The library's generated clients follow redirects, read without bound, and cannot ask for a table.
async function exchange(access: Access, path: string, accept: string, signal: AbortSignal): Promise<ClusterReply> {
  const url = new URL(`${access.server.replace(/\/+$/, '')}/${path}`);
  const options = await signIn(access, accept);
  const socket = access.guard && (await dial(access.guard, withoutBrackets(url.hostname), Number(url.port || 443)));
  try {
    signal.throwIfAborted();
    const request = (url.protocol === 'http:' ? http : https).get(url, { ...options, ...{ socket }, signal });
    // An error after the headers also ends the body, and is reported from there.
    request.on('error', () => {});
    const [reply] = (await once(request, 'response')) as [IncomingMessage];
    return { status: reply.statusCode ?? 0, body: await readBody(reply) };
  } finally {
    socket?.destroy();
  }
}

function explain(error: unknown): Error {
  if (error instanceof OutboundError && error.stage === 'refused') return new PermanentError(error.message);
  if (error instanceof OutboundError || error instanceof PermanentError || error instanceof RequestError) return error;
  const code = codeOf(error) ?? 'no error code';
  return /CERT|SIGNATURE/.test(code)
    ? new Error(`Its certificate is not trusted (${code}); check the address, and the authority given as ca`)
    : new Error(`No whole reply came (${code})`);
}

/** `timeout` bounds each request, from loading its credentials to the last byte. */
export function getterFor(access: Access, timeout: number, runSignal: AbortSignal): Get {
  return (path, accept) =>
    new Promise((resolve, reject) => {
      runSignal.throwIfAborted();
      const request = new AbortController();
      // Does not wait for the exchange, since a credential plugin heeds no signal.
      const giveUp = (reason: unknown): void => {
        reject(reason);
        request.abort();
        release();
      };
      const onAbort = (): void => giveUp(runSignal.reason);
      const onTime = (): void => giveUp(new Error(`No whole reply came within ${formatDuration(timeout)}`));
      const timer = setTimeout(onTime, Math.min(timeout, longestTimer));
      const release = (): void => {
        clearTimeout(timer);
        runSignal.removeEventListener('abort', onAbort);
      };
      runSignal.addEventListener('abort', onAbort);
      exchange(access, path, accept, request.signal)
        .then(resolve, (error: unknown) => reject(explain(error)))
        .finally(release);
    });
}
