import { within } from '../../../schemas/errors.js';
import { renderTemplate } from '../../base/templates/liquid.js';
import type { Handler, RunContext } from '../../core/handlers/handler.js';
import { readParams, refusalsArePermanent } from '../../core/handlers/params.js';
import { scopeOf } from '../../core/handlers/template-scope.js';
import { OutboundClient } from '../../platform/outbound/client.js';
import { createDial } from '../../platform/outbound/dial.js';
import { OutboundError } from '../../platform/outbound/outbound-error.js';
import { isSuccess, type OutboundReply } from '../../platform/outbound/reply.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { failWithoutReply, resultOf } from '../http/handler.js';
import { workRequest } from '../http/request.js';
import type { RemoteHandler } from '../remote-tasks/follower.js';
import { type Dispatch, dispatcher, ifSent } from './dispatch.js';
import type { PoolParams } from './params.js';
import { poolParamsSchema } from './params.js';

/** Each slot has a new key, so a clock job would never stay with one member. */
async function hashKeyOf(run: RunContext, { hashKey }: PoolParams): Promise<string> {
  if (hashKey !== undefined) {
    const given = await within('hashKey', () => renderTemplate(hashKey, { scope: scopeOf(run), timezone: 'UTC' }));
    if (given.trim()) return given;
    run.log('Its hashKey is empty for this run, so it is routed as if it had none.', 'warn');
  }
  return `${run.source === 'slot' ? run.job : run.key}${run.shard > 0 ? `/${run.shard}` : ''}`;
}

function poolHandler(client: OutboundClient, dispatch: Dispatch): Handler {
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

export function createHandler(runtime: Runtime): RemoteHandler {
  return {
    run: poolHandler(new OutboundClient(createDial(runtime.settings.outbound)), dispatcher(runtime)),
    // Its task only counts the member as busy.
    followers: { pool: async ({ isRunning }) => ({ isOver: !isRunning }) },
  };
}
