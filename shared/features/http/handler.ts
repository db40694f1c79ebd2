import { readJson, stringifyJson } from '../../../schemas/json.js';
import { describeBytes, limits } from '../../../schemas/limits.js';
import { handOverFor } from '../../core/handlers/hand-over.js';
import {
  DroppedOutput,
  type Handler,
  PermanentError,
  RetryAfterError,
  type RunContext,
  UnknownOutcomeError,
} from '../../core/handlers/handler.js';
import { readParams } from '../../core/handlers/params.js';
import { OutboundClient } from '../../platform/outbound/client.js';
import { createDial } from '../../platform/outbound/dial.js';
import type { OutboundError } from '../../platform/outbound/outbound-error.js';
import { isSuccess, isTransient, type OutboundReply, retryAfter, textOf } from '../../platform/outbound/reply.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { confirmFollower } from '../remote-tasks/confirmations.js';
import type { RemoteHandler } from '../remote-tasks/follower.js';
import { confirmer } from './confirm.js';
import type { HttpParams } from './params.js';
import { httpParamsSchema } from './params.js';
import { workRequest } from './request.js';

export function failWithoutReply(error: OutboundError): never {
  if (error.stage === 'refused') throw new PermanentError(error.message);
  throw error.stage === 'sent' ? new UnknownOutcomeError(error.message) : error;
}

function failureOf(reply: OutboundReply): Error {
  const redirect = reply.status >= 300 && reply.status < 400 ? ' (redirects are not followed)' : '';
  // The worker shortens this after it redacts. Cutting it here could leave half a secret.
  const text = textOf(reply).trim();
  const message = `HTTP ${reply.status}${redirect}${text && `: ${text}`}`;
  if (!isTransient(reply)) return new PermanentError(message);
  const delay = retryAfter(reply);
  return delay === undefined ? new Error(message) : new RetryAfterError(message, delay);
}

function jsonOrText(text: string): unknown {
  try {
    return readJson(Buffer.from(text));
  } catch {
    return text || null;
  }
}

/** The target has done the work, so a reply too large to keep must not fail the run. */
function outputOf(reply: OutboundReply, run: RunContext): unknown {
  const output = jsonOrText(textOf(reply));
  if (!reply.truncated && Buffer.byteLength(stringifyJson(output)) <= limits.outputBytes) return output;
  const most = describeBytes(limits.outputBytes);
  run.log(`The reply is over ${most}, so it is not kept as the output`, 'warn');
  return new DroppedOutput(`was a reply of over ${most}, which Belfry does not keep`);
}

export function resultOf(reply: OutboundReply, run: RunContext, params: Omit<HttpParams, 'url'>): unknown {
  if (!isSuccess(reply)) throw failureOf(reply);
  return handOverFor(params) ?? outputOf(reply, run);
}

export function createHandler(runtime: Runtime): RemoteHandler {
  const client = new OutboundClient(createDial(runtime.settings.outbound));
  const run: Handler = async (context) => {
    const params = readParams(httpParamsSchema, context.params);
    return resultOf(await client.send(workRequest(context, params)).catch(failWithoutReply), context, params);
  };
  return { run, followers: { [confirmFollower]: confirmer(runtime, client) } };
}
