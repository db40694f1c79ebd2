import { reportsQueue } from '../../schemas/report.js';
import type { Runtime, Service } from '../../shared/runtime/runtime.js';
import { startWorker } from '../../shared/worker/start-worker.js';
import { digestHandler } from './digest/handler.js';
import { snapshotHandler } from './snapshot/handler.js';

/** Makes content and stores it. The notifier delivers it. */
export function startReportBuilder(runtime: Runtime, { name }: { name?: string | undefined } = {}): Promise<Service> {
  const handlers = { digest: digestHandler(runtime), 'k8s-snapshot': snapshotHandler(runtime) };
  // Each run may hold many feeds in memory.
  return startWorker(runtime, { handlers, queues: { [reportsQueue]: 4 }, name });
}
