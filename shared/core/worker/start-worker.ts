import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { z } from 'zod';
import { fields, handlerName, parse, queueName } from '../../../schemas/fields.js';
import { limits } from '../../../schemas/limits.js';
import { Loop } from '../../base/loops/loop.js';
import type { Runtime, Service } from '../../platform/runtime/runtime.js';
import type { Handler } from '../handlers/handler.js';
import { announceInterval, announceWorker, withdrawWorker } from '../handlers/worker-registry.js';
import { confirmRuns } from './confirm-runs.js';
import type { Confirmer } from './confirmer.js';
import { type Pacer, QueueServer } from './queue-server.js';
import { Supervisor } from './supervisor.js';

export interface WorkerOffer {
  /** By the name that a job gives as its `handler`. */
  handlers: Record<string, Handler>;
  /** How many runs of each queue it takes at once. Left out, `{ default: 100 }`. */
  queues?: Record<string, number> | undefined;
  /** Shown on its runs. Left out, the host's name and the process id. */
  name?: string | undefined;
}

const confirmInterval = 1000;

function hasSize(least: number, most: number): (record: object) => boolean {
  return (record) => Object.keys(record).length >= least && Object.keys(record).length <= most;
}

const offerSchema = fields({
  handlers: z
    .record(
      handlerName,
      z.custom<Handler>((value) => typeof value === 'function', 'must be a function'),
    )
    .refine(hasSize(1, limits.handlersPerWorker), `must hold from 1 to ${limits.handlersPerWorker} handlers`),
  queues: z
    .record(queueName, z.int().min(1).max(10_000))
    .refine(hasSize(1, 100), 'must name from 1 to 100 queues')
    .default({ default: 100 }),
  name: z
    .string()
    .min(1)
    .max(200)
    .default(`${hostname().slice(0, 100)}:${process.pid}`),
});

export function checkOffer(offer: WorkerOffer): z.infer<typeof offerSchema> {
  return parse(offerSchema, offer);
}

/** The engine under the public `Worker` and under every consumer service. The schema must be current. */
export async function startWorker(
  runtime: Runtime,
  offer: WorkerOffer,
  { confirmers = {}, pacer }: { confirmers?: Record<string, Confirmer>; pacer?: Pacer } = {},
): Promise<Service> {
  const { store, log } = runtime;
  const { name, queues, handlers } = checkOffer(offer);
  const worker = { id: randomUUID(), name };
  const announce = (): Promise<void> => announceWorker(store, { ...worker, queues, handlers: Object.keys(handlers) });
  // If the database has just gone, the loop below tries again.
  await announce().catch(() => {});

  const supervisor = new Supervisor(runtime);
  const byName = new Map(Object.entries(handlers));
  const intake: Service[] = [
    ...Object.entries(queues).map(
      ([queue, concurrency]) =>
        new QueueServer(runtime, supervisor, { worker, queue, concurrency, handlers: byName, pacer }),
    ),
    new Loop('Confirming runs', log, () => confirmRuns(runtime, confirmers).then(() => confirmInterval)).start(),
    new Loop('Announcing this worker', log, () => announce().then(() => announceInterval)).start(),
  ];
  return {
    stop: async () => {
      await Promise.all(intake.map((part) => part.stop()));
      await Promise.all([supervisor.stop(), withdrawWorker(store, worker.id).catch(() => {})]);
    },
  };
}
