import { loadBuiltInHandlers } from '../../shared/core/handlers/registry.js';
import type { WorkerOffer } from '../../shared/core/worker/start-worker.js';
import { startWorker } from '../../shared/core/worker/start-worker.js';
import { startFollowing } from '../../shared/features/remote-tasks/follow-loop.js';
import type { Runtime, Service } from '../../shared/platform/runtime/runtime.js';

export interface RunnerOptions extends WorkerOffer {
  allowShell: boolean;
}

/** A worker with the built-in handlers, beside those of the user's module. */
export async function startRunner(runtime: Runtime, { allowShell, ...offer }: RunnerOptions): Promise<Service> {
  const builtIn = await loadBuiltInHandlers(runtime, 'runner', allowShell ? ['--allow-shell'] : []);
  const parts = [await startWorker(runtime, offer, builtIn), startFollowing(runtime, [...builtIn.values()])];
  return { stop: async () => void (await Promise.all(parts.map((part) => part.stop()))) };
}
