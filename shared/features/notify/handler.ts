import type { Message } from '../../../schemas/delivery.js';
import { within } from '../../../schemas/errors.js';
import { parse } from '../../../schemas/fields.js';
import { mailAddress } from '../../../schemas/recipients.js';
import { renderTemplate } from '../../base/templates/liquid.js';
import { asTitle, renderLines } from '../../base/templates/markup.js';
import type { LoadedHandler } from '../../core/handlers/descriptor.js';
import type { RunContext } from '../../core/handlers/handler.js';
import { refusalsArePermanent } from '../../core/handlers/params.js';
import { scopeOf, zoneOf } from '../../core/handlers/template-scope.js';
import { attemptOf } from '../../core/worker/attempt.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { spawnDeliveries } from '../channels/send.js';
import { notifyParamsSchema } from './params.js';

async function notify(
  { store, settings }: Runtime,
  run: RunContext,
): Promise<{ deliveries: { made: number }; message: Message }> {
  const { title = '', text = '', to, ...destination } = parse(notifyParamsSchema, run.params);
  const job = attemptOf(run).claim.settings;
  const rendering = { scope: scopeOf(run), timezone: zoneOf(job, settings) };
  const message = {
    title: asTitle(within('title', () => renderTemplate(title, rendering))) || asTitle(job.name ?? run.job),
    lines: within('text', () => renderLines(text, rendering)),
  };
  const addresses = to?.map((address) => within('to', () => parse(mailAddress, renderTemplate(address, rendering))));
  return {
    deliveries: { made: await spawnDeliveries(run, store, { ...destination, to: addresses }) },
    message,
  };
}

/** Builds a message, and spawns a delivery of it for each destination. */
export function createHandler(runtime: Runtime): LoadedHandler {
  return { run: (run) => refusalsArePermanent('params', notify(runtime, run)) };
}
