import type { Handler } from '../../shared/core/handlers/handler.js';
import type { Runtime, Service } from '../../shared/platform/runtime/runtime.js';
import type { ServiceName, StartOptions } from './options.js';

type Starter = (runtime: Runtime, options: StartOptions, handlers: Record<string, Handler>) => Promise<Service>;

/** Each is loaded when it is started, so that a process holds only the libraries of its own services. */
export const starters: Record<Exclude<ServiceName, 'api'>, Starter> = {
  scheduler: async (runtime) => (await import('../../services/scheduler/scheduler.js')).startScheduler(runtime),
  runner: async (runtime, { queues, name, allowShell = false }, handlers) =>
    (await import('../../services/runner/runner.js')).startRunner(runtime, { handlers, queues, name, allowShell }),
  notifier: async (runtime, { name }) =>
    (await import('../../services/notifier/notifier.js')).startNotifier(runtime, { name }),
  'report-builder': async (runtime, { name }) =>
    (await import('../../services/report-builder/report-builder.js')).startReportBuilder(runtime, { name }),
};
