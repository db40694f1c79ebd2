import { z } from 'zod';
import { commandSchema, replySchema } from '../../../schemas/command.js';
import { Refusal, refusal } from '../../../schemas/errors.js';
import { fields, jobKey, topicName } from '../../../schemas/fields.js';
import { limits } from '../../../schemas/limits.js';
import { deadLetterSchema, eventTallySchema } from '../../../schemas/messages.js';
import { applyCommands } from '../../../shared/commands/apply-commands.js';
import { orderFromMessage } from '../../../shared/commands/order.js';
import { listDeadLetters, markReplayed, readDeadLetter } from '../../../shared/dead-letters/dead-letters.js';
import { ingestEvents } from '../../../shared/events/ingest.js';
import { readEvent } from '../../../shared/events/read-event.js';
import { linkedJobKeys } from '../../../shared/jobs/read-jobs.js';
import type { Runtime } from '../../../shared/runtime/runtime.js';
import { pageSchema, paging, type Route, route, rowId } from '../route.js';

/** Answers why the letter still cannot be used, if it cannot. */
async function replay(runtime: Runtime, id: number): Promise<string | undefined> {
  const { message, job } = await readDeadLetter(runtime.store, id);
  if (message.topic === runtime.topics.commands) {
    const [reply] = await applyCommands(runtime, [{ ...(await orderFromMessage(runtime, message)), isReplay: true }]);
    return reply?.error?.message;
  }
  if (!job || !(await linkedJobKeys(runtime.store, 'topic', message.topic)).includes(job)) {
    return `The job "${job}" no longer reads the topic ${message.topic}`;
  }
  const [ingested] = await ingestEvents(runtime, [message], { onlyJob: job, isReplay: true });
  return ingested?.failure;
}

export const messageRoutes: Route[] = [
  route({
    method: 'POST',
    url: '/commands',
    summary: 'Apply commands in order. Each gets its own reply, and a refusal stops none of the others.',
    body: z.array(commandSchema).max(limits.commandsPerRequest),
    isBatch: true,
    response: z.array(replySchema),
    handle: ({ json, send }) => {
      const commands = json();
      if (!Array.isArray(commands)) throw refusal('invalid', '', 'The body must be an array of commands');
      if (commands.length <= limits.commandsPerRequest) return send(commands);
      throw refusal('too-large', '', `A request takes up to ${limits.commandsPerRequest} commands; split this one`);
    },
  }),
  route({
    method: 'POST',
    url: '/events/{topic}',
    summary: 'Take one event, plain JSON or a CloudEvent, as if it were read from the topic.',
    path: z.object({ topic: topicName }),
    body: z.unknown(),
    status: 202,
    response: eventTallySchema,
    handle: async ({ runtime, path: { topic }, bytes, headers, ingest }) => {
      const timestamp = await runtime.store.now();
      const message = { topic, partition: null, offset: null, timestamp, value: bytes, headers };
      try {
        readEvent(message);
      } catch (error) {
        throw error instanceof Refusal ? refusal(error.code, '', `The event ${error.message}`) : error;
      }
      const { jobs, runs, duplicates, cancelled, deadLetters } = await ingest(message);
      return { jobs, runs, duplicates, cancelled, deadLetters };
    },
  }),
  route({
    method: 'GET',
    url: '/dead-letters',
    summary: 'List the messages that could not be used, newest first.',
    query: fields({ job: jobKey.optional(), ...paging }),
    response: pageSchema(deadLetterSchema),
    handle: ({ runtime, query }) => listDeadLetters(runtime.store, query.job, query),
  }),
  route({
    method: 'POST',
    url: '/dead-letters/{id}/replay',
    summary: 'Try a dead letter again, against its job as that now stands.',
    path: z.object({ id: rowId }),
    response: z.object({ ok: z.boolean(), error: z.string().optional() }),
    handle: async ({ runtime, path: { id } }) => {
      const error = await replay(runtime, id);
      if (!error) await markReplayed(runtime.store, id);
      return { ok: !error, error };
    },
  }),
];
