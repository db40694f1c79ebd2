import { within } from '../../../schemas/errors.js';
import { renderTemplate } from '../../base/templates/liquid.js';
import type { Handler, RunContext } from '../../core/handlers/handler.js';
import { readParams, refusalsArePermanent } from '../../core/handlers/params.js';
import { scopeOf } from '../../core/handlers/template-scope.js';
import { OutboundClient } from '../../platform/outbound/client.js';
import { createDial } from '../../platform/outbound/dial.js';
import { OutboundError } from '../../platform/outbound/outbound-error.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { failWithoutReply, prepareCall } from '../http/handler.js';
import { judgeReply, resultOf } from '../http/reply.js';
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

function poolHandler(runtime: Runtime, client: OutboundClient, dispatch: Dispatch): Handler {
  return async (run) => {
    const params = readParams(poolParamsSchema, run.params);
    const { routing = 'round-robin' } = params;
    // Before a member is chosen, so that a run which cannot be filled is not held against one.
    const { target, request } = prepareCall(runtime, run, params, (templates) => templates.path(params.path ?? ''));
    const hashKey = await refusalsArePermanent('params', hashKeyOf(run, params));
    const finish = await dispatch<() => unknown>(run, { routing, hashKey }, async ({ place }) => {
      const reply = await client.send({ ...request, url: place + target }).catch(ifSent);
      if (reply instanceof OutboundError)
        return { answer: () => failWithoutReply(reply), cause: reply.message, isUnderWay: false };
      const judged = judgeReply(reply, run, params);
      const cause = judged.failure && reply.status >= 500 ? `It answered HTTP ${reply.status}` : null;
      const isUnderWay = !judged.failure && params.awaitResult === true;
      return { answer: () => resultOf(judged, run, params), cause, isUnderWay };
    });
    return finish();
  };
}

export function createHandler(runtime: Runtime): RemoteHandler {
  const client = new OutboundClient(createDial(runtime.settings.outbound));
  return {
    run: poolHandler(runtime, client, dispatcher(runtime)),
    // Its task only counts the member as busy.
    followers: { pool: async ({ isRunning }) => ({ isOver: !isRunning }) },
    close: () => client.close(),
  };
}
