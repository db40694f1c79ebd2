import { within } from '../../../schemas/errors.js';
import { type PoolParams, poolParamsSchema } from '../../../schemas/handlers.js';
import type { OutboundClient } from '../../../shared/outbound/client.js';
import { OutboundError } from '../../../shared/outbound/outbound-error.js';
import { isSuccess, type OutboundReply } from '../../../shared/outbound/reply.js';
import { renderTemplate } from '../../../shared/templates/liquid.js';
import type { Handler, RunContext } from '../../../shared/worker/handler.js';
import { readParams, refusalsArePermanent } from '../../../shared/worker/params.js';
import { scopeOf } from '../../../shared/worker/run-scope.js';
import type { Follower } from '../errands/follower.js';
import { failWithoutReply, resultOf } from '../http.js';
import { workRequest } from '../http-request.js';
import { type Dispatch, ifSent } from './dispatch.js';

/** Each slot has a new key, so a clock job would never stay with one member. */
async function hashKeyOf(run: RunContext, { hashKey }: PoolParams): Promise<string> {
  if (hashKey !== undefined) {
    const given = await within('hashKey', () => renderTemplate(hashKey, { scope: scopeOf(run), timezone: 'UTC' }));
    if (given.trim()) return given;
    run.log('Its hashKey is empty for this run, so it is routed as if it had none.', 'warn');
  }
  return `${run.source === 'slot' ? run.job : run.key}${run.shard > 0 ? `/${run.shard}` : ''}`;
}

export function poolHandler(client: OutboundClient, dispatch: Dispatch): Handler {
  return async (run) => {
    const params = readParams(poolParamsSchema, run.params);
    const { routing = 'round-robin', path = '' } = params;
    const hashKey = await refusalsArePermanent('params', hashKeyOf(run, params));
    const answer = await dispatch<OutboundReply | OutboundError>(run, { routing, hashKey }, async ({ place }) => {
      const url = path ? `${place}/${path.replace(/^\//, '')}` : place;
      const reply = await client.send(workRequest(run, { ...params, url })).catch(ifSent);
      if (reply instanceof OutboundError) return { answer: reply, cause: reply.message, isUnderWay: false };
      const cause = reply.status >= 500 ? `It answered HTTP ${reply.status}` : null;
      return { answer: reply, cause, isUnderWay: isSuccess(reply) && params.awaitResult === true };
    });
    return answer instanceof OutboundError ? failWithoutReply(answer) : resultOf(answer, run, params);
  };
}

/** Such an errand only counts its member as busy. */
export const poolFollower: Follower = async ({ isRunning }) => ({ isOver: !isRunning });
