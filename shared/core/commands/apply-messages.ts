import type { IncomingMessage } from '../../platform/bus/bus.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { chunks } from '../../platform/store/sql.js';
import { applyCommands } from './apply-commands.js';
import { requestsFromTopic } from './request.js';

export const commandsPerTransaction = 500;

/** Checks the next commands while the database stores the last. */
export async function applyInOrder(runtime: Runtime, topic: string, messages: IncomingMessage[]): Promise<void> {
  let storing: Promise<unknown> = Promise.resolve();
  for (const part of chunks(messages, commandsPerTransaction)) {
    const checking = requestsFromTopic(runtime, topic, part);
    // Both must have ended before a failure lets the messages come again.
    await Promise.allSettled([checking, storing]);
    const [requests] = await Promise.all([checking, storing]);
    storing = applyCommands(runtime, requests);
  }
  await storing;
}
