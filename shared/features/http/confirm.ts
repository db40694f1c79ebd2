import { z } from 'zod';
import { messageOf } from '../../../schemas/errors.js';
import { choice, parse } from '../../../schemas/fields.js';
import { type HttpParams, httpParamsSchema } from '../../../schemas/handlers.js';
import { readJson } from '../../../schemas/json.js';
import { describeBytes, limits } from '../../../schemas/limits.js';
import { readParams } from '../../core/handlers/params.js';
import type { Confirmation, Confirmer } from '../../core/worker/confirmer.js';
import type { OutboundClient } from '../../platform/outbound/client.js';
import { isSuccess, type OutboundReply, textOf } from '../../platform/outbound/reply.js';
import { confirmRequest } from './request.js';

// Other members are let through: this is a status page of the target's, which may say more.
const answerSchema = z.object({
  outcome: choice(['running', 'succeeded', 'failed']),
  permanent: z.boolean().nullish(),
  output: z.unknown().optional(),
  error: z.string().nullish(),
});

function readJsonAnswer(reply: OutboundReply): unknown {
  if (reply.truncated) throw new Error(`it is over ${describeBytes(limits.outputBytes)}`);
  try {
    return readJson(Buffer.from(textOf(reply)));
  } catch {
    // The parser's own message quotes a few characters, which may be part of a secret.
    throw new Error('it is not JSON, or is nested too deep');
  }
}

function readAnswer(reply: OutboundReply): Confirmation {
  try {
    const { outcome, permanent, output, error } = parse(answerSchema, readJsonAnswer(reply));
    return { outcome, permanent: permanent ?? undefined, output, error: error ?? undefined };
  } catch (error) {
    throw new Error(`The answer from confirmUrl cannot be used: ${messageOf(error)}`);
  }
}

export function httpConfirmer(
  client: OutboundClient,
  schema: z.ZodType<Partial<HttpParams>> = httpParamsSchema,
): Confirmer {
  return async (run) => {
    const params = readParams(schema, run.params);
    if (!params.confirmUrl) throw new Error('The job has no confirmUrl, so a person must settle the run');
    const reply = await client.send(confirmRequest(run, params, params.confirmUrl));
    // Not even 404 means "never ran": a gateway with no route says the same.
    if (!isSuccess(reply)) throw new Error(`confirmUrl answered HTTP ${reply.status}`);
    return readAnswer(reply);
  };
}
