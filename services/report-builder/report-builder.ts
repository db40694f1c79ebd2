import { reportsQueue } from '../../schemas/report.js';
import { startWorker } from '../../shared/core/worker/start-worker.js';
import { digestHandler } from '../../shared/features/digest/handler.js';
import { snapshotHandler } from '../../shared/features/kubernetes/snapshot/handler.js';
import type { Runtime, Service } from '../../shared/platform/runtime/runtime.js';

/** Makes content and stores it. The notifier delivers it. */
export function startReportBuilder(runtime: Runtime, { name }: { name?: string | undefined } = {}): Promise<Service> {
  const handlers = { digest: digestHandler(runtime), 'k8s-snapshot': snapshotHandler(runtime) };
  // Each run may hold many feeds in memory.
  return startWorker(runtime, { handlers, queues: { [reportsQueue]: 4 }, name });
}
