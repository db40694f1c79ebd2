import { Refusal } from '../../../schemas/errors.js';
import { limits } from '../../../schemas/limits.js';
import {
  type Handler,
  PermanentError,
  type RunContext,
  TargetError,
  UnknownOutcomeError,
} from '../../core/handlers/handler.js';
import { readParams } from '../../core/handlers/params.js';
import { zoneOf } from '../../core/handlers/template-scope.js';
import { hasRetryLeft } from '../../core/runs/retry-policy.js';
import { attemptOf } from '../../core/worker/attempt.js';
import { OutboundClient, type OutboundRequest } from '../../platform/outbound/client.js';
import { createDial } from '../../platform/outbound/dial.js';
import type { OutboundError } from '../../platform/outbound/outbound-error.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { confirmFollower } from '../remote-tasks/confirmations.js';
import type { RemoteHandler } from '../remote-tasks/follower.js';
import { confirmer } from './confirm.js';
import { httpParamsSchema, type RequestParams } from './params.js';
import { judgeReply, resultOf } from './reply.js';
import { timeoutsOf, workRequest } from './request.js';
import { RequestTemplates } from './templates.js';

interface Call {
  target: string;
  request: Omit<OutboundRequest, 'url'>;
}

export function failWithoutReply(error: OutboundError): never {
  if (error.stage === 'refused') throw new PermanentError(error.message);
  throw error.stage === 'sent' ? new UnknownOutcomeError(error.message) : error;
}

/** Fails the run for good if its values cannot fill the job's templates. */
export function prepareCall(
  runtime: Runtime,
  run: RunContext,
  params: RequestParams,
  targetOf: (templates: RequestTemplates) => string,
): Call {
  const { claim, secrets } = attemptOf(run);
  const { onUnknown, retry } = claim.settings;
  const templates = new RequestTemplates(run, zoneOf(claim.settings, runtime.settings), (text) =>
    secrets.fillText(text),
  );
  try {
    const target = targetOf(templates);
    // Work that could not be asked about afterwards is not begun.
    if (params.confirmUrl) templates.url('confirmUrl', params.confirmUrl);
    const request = {
      ...workRequest(run, params, templates),
      ...timeoutsOf(params),
      maxBytes: (params.succeedsIf ?? params.permanentIf) ? limits.judgedReplyBytes : limits.outputBytes,
      signal: run.signal,
      // Only where the job itself would send it again after an unknown outcome.
      mayRepeat: onUnknown === 'retry' && hasRetryLeft(retry, claim.run.retries),
    };
    return { target, request };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Nothing was sent, so this must not close a breaker as an answer of the target would.
    throw new TargetError(error.under('params').message, { kind: 'failed', permanent: true, target: 'unseen' });
  }
}

export function createHandler(runtime: Runtime): RemoteHandler {
  const client = new OutboundClient(createDial(runtime.settings.outbound));
  const run: Handler = async (context) => {
    const params = readParams(httpParamsSchema, context.params);
    const { target, request } = prepareCall(runtime, context, params, (templates) => templates.url('url', params.url));
    const reply = await client.send({ ...request, url: target }).catch(failWithoutReply);
    return resultOf(judgeReply(reply, context, params), context, params);
  };
  return { run, followers: { [confirmFollower]: confirmer(runtime, client) }, close: () => client.close() };
}
