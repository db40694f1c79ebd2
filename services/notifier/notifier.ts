import { deliveryHandler, notifyQueue } from '../../schemas/delivery.js';
import { readBreakers } from '../../shared/channels/channels.js';
import { Loop } from '../../shared/loops/loop.js';
import type { Runtime, Service } from '../../shared/runtime/runtime.js';
import { startWorker } from '../../shared/worker/start-worker.js';
import { raiseAlerts } from './alerts/raise.js';
import { watchQueues } from './alerts/watch-queues.js';
import { deliverHandler } from './deliver.js';
import { notifyHandler } from './notify.js';
import { Outlets } from './outlets.js';

const alertInterval = 500;

function watchBreakers({ metrics, store, coordination }: Runtime): void {
  metrics.watch(
    { belfry_breaker_open: { help: 'Whether a breaker is open or half-open.', label: 'channel' } },
    async () => ({
      belfry_breaker_open: (await readBreakers(store, coordination)).map(([name, { state }]): [string, number] => [
        name,
        Number(state !== 'closed'),
      ]),
    }),
  );
}

/** A worker for the `notify` handler and for deliveries, and the loops that turn incidents into alerts. */
export async function startNotifier(runtime: Runtime, { name }: { name?: string | undefined } = {}): Promise<Service> {
  watchBreakers(runtime);
  const outlets = new Outlets(runtime);
  const handlers = { notify: notifyHandler(runtime), [deliveryHandler]: deliverHandler(runtime, outlets) };
  const offer = { handlers, queues: { [notifyQueue]: 200 }, name };
  const parts: Service[] = [
    await startWorker(runtime, offer, { pacer: (room) => outlets.pace(room) }),
    new Loop('Raising alerts', runtime.log, () => raiseAlerts(runtime).then(() => alertInterval)).start(),
    new Loop('Watching queues', runtime.log, () => watchQueues(runtime)).start(),
  ];
  return {
    stop: async () => {
      await Promise.all(parts.map((part) => part.stop()));
      outlets.close();
    },
  };
}
