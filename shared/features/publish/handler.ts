import { messageOf } from '../../../schemas/errors.js';
import type { LoadedHandler } from '../../core/handlers/descriptor.js';
import { handOverFor } from '../../core/handlers/hand-over.js';
import { type Handler, PermanentError, UnknownOutcomeError } from '../../core/handlers/handler.js';
import { readParams } from '../../core/handlers/params.js';
import { runMessage, traceHeader } from '../../core/handlers/run-message.js';
import { linkedJobKeys } from '../../core/jobs/read-jobs.js';
import { MissingTopicError } from '../../platform/bus/bus.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { publishParamsSchema } from './params.js';

function publishHandler({ store, bus, topics }: Pick<Runtime, 'store' | 'bus' | 'topics'>): Handler {
  return async (run) => {
    const params = readParams(publishParamsSchema, run.params);
    const { topic } = params;
    if (topics.isOwn(topic)) throw new PermanentError(`params.topic: ${topic} is Belfry's own; name one of yours`);
    if (bus.isInProcess && (await linkedJobKeys(store, 'topic', topic)).length === 0) {
      throw new Error(
        `No job reads the topic ${topic}, and in embedded mode nothing else can. ` +
          'Add a job with an event trigger on it, or run Belfry with Kafka',
      );
    }
    run.signal.throwIfAborted();
    const headers = { 'content-type': 'application/json', 'idempotency-key': run.idempotencyKey, ...traceHeader(run) };
    const message = { topic, key: run.key, value: runMessage(run), headers };
    await bus.publish([message], { needsReader: true }).catch((error: unknown) => {
      if ((error as Error).cause instanceof MissingTopicError) throw error;
      // A broker may have written a message that it never acknowledged.
      throw new UnknownOutcomeError(`Publishing to ${topic} was not acknowledged: ${messageOf(error)}`);
    });
    return handOverFor(params) ?? null;
  };
}

export function createHandler(runtime: Runtime): LoadedHandler {
  return { run: publishHandler(runtime) };
}
