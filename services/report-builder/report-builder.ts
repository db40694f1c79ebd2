import { reportsQueue } from '../../schemas/report.js';
import { loadBuiltInHandlers } from '../../shared/core/handlers/registry.js';
import { startWorker } from '../../shared/core/worker/start-worker.js';
import type { Runtime, Service } from '../../shared/platform/runtime/runtime.js';

/** Makes content and stores it. The notifier delivers it. */
export async function startReportBuilder(
  runtime: Runtime,
  { name }: { name?: string | undefined } = {},
): Promise<Service> {
  // Each run may hold many feeds in memory.
  const offer = { handlers: {}, queues: { [reportsQueue]: 4 }, name };
  return startWorker(runtime, offer, await loadBuiltInHandlers(runtime, 'report-builder'));
}
