import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../schemas/errors.js';
import { isRecord } from '../../schemas/json.js';
import type { Handler } from '../../shared/core/handlers/handler.js';
import { checkOffer } from '../../shared/core/worker/start-worker.js';

export async function loadHandlers(path: string): Promise<Record<string, Handler>> {
  try {
    const { default: handlers } = (await import(pathToFileURL(resolve(path)).href)) as { default?: unknown };
    if (!isRecord(handlers)) throw new Error('its default export must be a record, as in { greet: async (run) => {} }');
    return checkOffer({ handlers: handlers as Record<string, Handler> }).handlers;
  } catch (error) {
    throw new Error(`The handlers module ${path} cannot be used: ${messageOf(error)}`);
  }
}
