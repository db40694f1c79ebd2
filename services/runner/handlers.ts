import { poolParamsSchema } from '../../schemas/handlers.js';
import { OutboundClient } from '../../shared/outbound/client.js';
import { createDial } from '../../shared/outbound/dial.js';
import type { Runtime } from '../../shared/runtime/runtime.js';
import type { Confirmer } from '../../shared/worker/confirmer.js';
import type { Handler } from '../../shared/worker/handler.js';
import type { Follower } from './errands/follower.js';
import { httpHandler } from './http.js';
import { httpConfirmer } from './http-confirmer.js';
import { k8sJobFollower, k8sJobHandler } from './k8s-job.js';
import { dispatcher } from './pools/dispatch.js';
import { poolFollower, poolHandler } from './pools/pool.js';
import { publishHandler } from './publish.js';
import { shellHandler } from './shell.js';
import { callingWith } from './xxl-job/executor.js';
import { xxlJobFollower } from './xxl-job/follower.js';
import { xxlJobHandler } from './xxl-job/handler.js';

/** Each by the name of its handler. */
interface BuiltIn {
  handlers: Record<string, Handler>;
  confirmers: Record<string, Confirmer>;
  followers: Record<string, Follower>;
}

/** `shell` needs `allowShell`, and `xxl-job` its token. Without, their runs are left for a runner that has them. */
export function builtInHandlers(
  runtime: Pick<Runtime, 'settings' | 'store' | 'bus' | 'topics'>,
  options: { allowShell: boolean },
): BuiltIn {
  const { outbound, xxlJobToken } = runtime.settings;
  const client = new OutboundClient(createDial(outbound));
  const dispatch = dispatcher(runtime);
  const callExecutor = xxlJobToken ? callingWith(client, xxlJobToken) : undefined;
  return {
    handlers: {
      http: httpHandler(client),
      publish: publishHandler(runtime),
      pool: poolHandler(client, dispatch),
      'k8s-job': k8sJobHandler(runtime),
      ...(callExecutor && { 'xxl-job': xxlJobHandler(callExecutor, dispatch) }),
      ...(options.allowShell && { shell: shellHandler(runtime.settings.lease) }),
    },
    confirmers: { http: httpConfirmer(client), pool: httpConfirmer(client, poolParamsSchema) },
    followers: {
      pool: poolFollower,
      'k8s-job': k8sJobFollower(runtime),
      ...(callExecutor && { 'xxl-job': xxlJobFollower(runtime, callExecutor) }),
    },
  };
}
