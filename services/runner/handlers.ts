import { OutboundClient } from '../../shared/outbound/client.js';
import { createGuard } from '../../shared/outbound/guard.js';
import type { Runtime } from '../../shared/runtime/runtime.js';
import type { Confirmer } from '../../shared/worker/confirmer.js';
import type { Handler } from '../../shared/worker/handler.js';
import { httpHandler } from './http.js';
import { httpConfirmer } from './http-confirmer.js';
import { publishHandler } from './publish.js';
import { shellHandler } from './shell.js';

/** Without `allowShell` there is no `shell` handler at all, so its runs are left for a runner that has one. */
export function builtInHandlers(
  runtime: Pick<Runtime, 'settings' | 'bus' | 'topics'>,
  options: { allowShell: boolean },
): { handlers: Record<string, Handler>; confirmers: Record<string, Confirmer> } {
  const client = new OutboundClient(createGuard(runtime.settings.outbound));
  return {
    handlers: {
      http: httpHandler(client),
      publish: publishHandler(runtime),
      ...(options.allowShell && { shell: shellHandler }),
    },
    confirmers: { http: httpConfirmer(client) },
  };
}
