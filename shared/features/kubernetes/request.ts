import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { describeBytes, limits } from '../../../schemas/limits.js';
import { formatDuration } from '../../../schemas/time.js';
import { PermanentError } from '../../core/handlers/handler.js';
import { withoutBrackets } from '../../platform/outbound/address-ranges.js';
import { longestTimer } from '../../platform/outbound/dial.js';
import { OutboundError } from '../../platform/outbound/outbound-error.js';
import { type Access, codeOf } from './access.js';

export interface ClusterReply {
  status: number;
  body: string;
}

interface ClusterRequest {
  method: string;
  path: string;
  accept: string;
  /** JSON. */
  body?: string | undefined;
}

/** Its errors hold nothing that the cluster, a file or a plugin said. */
export type Send = (request: ClusterRequest) => Promise<ClusterReply>;
export type Get = (path: string, accept: string) => Promise<ClusterReply>;

class RequestError extends Error {}

/** The cluster may have acted on the request. */
export class ClusterUnansweredError extends Error {}

async function signIn({ config }: Access, { method, accept, body }: ClusterRequest): Promise<RequestOptions> {
  const headers = { Accept: accept, 'User-Agent': 'Belfry', ...(body && { 'Content-Type': 'application/json' }) };
  const options: RequestOptions = { method, headers };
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
async function exchange(
  access: Access,
  asked: ClusterRequest,
  signal: AbortSignal,
  onSend: () => void,
): Promise<ClusterReply> {
  const url = new URL(`${access.server.replace(/\/+$/, '')}/${asked.path}`);
  const options = await signIn(access, asked);
  const socket = await access.dial?.(withoutBrackets(url.hostname), Number(url.port || 443), { signal });
  try {
    signal.throwIfAborted();
    const request = (url.protocol === 'http:' ? http : https)
      .request(url, { ...options, ...{ socket }, signal })
      .end(asked.body);
    // A kubeconfig's own agent may hide its handshake, so there the request counts as sent from the start.
    if (socket) request.once('socket', (secure) => secure.once('secureConnect', onSend));
    else onSend();
    // An error after the headers also ends the body, and is reported from there.
    request.on('error', () => {});
    const [reply] = (await once(request, 'response')) as [IncomingMessage];
    return { status: reply.statusCode ?? 0, body: await readBody(reply) };
  } finally {
    socket?.destroy();
  }
}

function explain(error: unknown, mayBeSent: boolean): Error {
  if (error instanceof OutboundError && error.stage === 'refused') return new PermanentError(error.message);
  if (error instanceof OutboundError || error instanceof PermanentError || error instanceof RequestError) return error;
  const code = codeOf(error) ?? 'no error code';
  if (/CERT|SIGNATURE/.test(code))
    return new Error(`Its certificate is not trusted (${code}); check the address, and the authority given as ca`);
  const isUnsent = !mayBeSent || ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'].includes(code);
  return new (isUnsent ? Error : ClusterUnansweredError)(`No complete reply came (${code})`);
}

/** `timeout` bounds each request, from loading its credentials to the last byte. */
export function senderFor(access: Access, timeout: number, runSignal: AbortSignal): Send {
  return (asked) =>
    new Promise((resolve, reject) => {
      runSignal.throwIfAborted();
      const request = new AbortController();
      let mayBeSent = false;
      const onSend = (): void => {
        mayBeSent = true;
      };
      // Does not wait for the exchange, since a credential plugin ignores signals.
      const giveUp = (reason: unknown): void => {
        reject(reason);
        request.abort();
        release();
      };
      const onAbort = (): void => giveUp(runSignal.reason);
      const onTime = (): void =>
        giveUp(
          new (mayBeSent ? ClusterUnansweredError : Error)(`No complete reply came within ${formatDuration(timeout)}`),
        );
      const timer = setTimeout(onTime, Math.min(timeout, longestTimer));
      const release = (): void => {
        clearTimeout(timer);
        runSignal.removeEventListener('abort', onAbort);
      };
      runSignal.addEventListener('abort', onAbort);
      exchange(access, asked, request.signal, onSend)
        .then(resolve, (error: unknown) => reject(explain(error, mayBeSent)))
        .finally(release);
    });
}

export function getterFor(access: Access, timeout: number, runSignal: AbortSignal): Get {
  const send = senderFor(access, timeout, runSignal);
  return (path, accept) => send({ method: 'GET', path, accept });
}
