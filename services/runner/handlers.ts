import { poolParamsSchema } from '../../schemas/handlers.js';
import type { Handler } from '../../shared/core/handlers/handler.js';
import type { Confirmer } from '../../shared/core/worker/confirmer.js';
import { httpConfirmer } from '../../shared/features/http/confirm.js';
import { httpHandler } from '../../shared/features/http/handler.js';
import { k8sJobFollower, k8sJobHandler } from '../../shared/features/kubernetes/job/handler.js';
import { dispatcher } from '../../shared/features/pools/dispatch.js';
import { poolFollower, poolHandler } from '../../shared/features/pools/handler.js';
import { publishHandler } from '../../shared/features/publish/handler.js';
import type { Follower } from '../../shared/features/remote-tasks/follower.js';
import { shellHandler } from '../../shared/features/shell/handler.js';
import { callingWith } from '../../shared/features/xxl-job/executor.js';
import { xxlJobFollower } from '../../shared/features/xxl-job/follower.js';
import { xxlJobHandler } from '../../shared/features/xxl-job/handler.js';
import { OutboundClient } from '../../shared/platform/outbound/client.js';
import { createDial } from '../../shared/platform/outbound/dial.js';
import type { Runtime } from '../../shared/platform/runtime/runtime.js';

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
