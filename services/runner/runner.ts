import { startWorker, type WorkerOffer } from '../../shared/core/worker/start-worker.js';
import { startFollowing } from '../../shared/features/remote-tasks/follow-loop.js';
import type { Runtime, Service } from '../../shared/platform/runtime/runtime.js';
import { builtInHandlers } from './handlers.js';

export interface RunnerOptions extends WorkerOffer {
  allowShell: boolean;
}

/** A worker with the built-in handlers, beside those of the user's module. */
export async function startRunner(runtime: Runtime, { allowShell, ...offer }: RunnerOptions): Promise<Service> {
  const { handlers, confirmers, followers } = builtInHandlers(runtime, { allowShell });
  const taken = Object.keys(offer.handlers).find((name) => Object.hasOwn(handlers, name));
  if (taken) throw new Error(`The handler "${taken}" is built in; give yours another name`);
  const worker = await startWorker(runtime, { ...offer, handlers: { ...handlers, ...offer.handlers } }, { confirmers });
  const following = startFollowing(runtime, followers);
  return { stop: async () => void (await Promise.all([worker.stop(), following.stop()])) };
}
