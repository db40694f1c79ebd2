import type { LoadedHandler } from '../../core/handlers/descriptor.js';
import type { RunContext } from '../../core/handlers/handler.js';
import { readParams, refusalsArePermanent } from '../../core/handlers/params.js';
import { attemptOf } from '../../core/worker/attempt.js';
import { OutboundClient } from '../../platform/outbound/client.js';
import { createDial } from '../../platform/outbound/dial.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { publishEdition } from '../reports/edition.js';
import type { SourceResult } from './build.js';
import type { ItemCounts } from './counts.js';
import { readHistory } from './history.js';
import { digestParamsSchema } from './params.js';

async function digest(runtime: Runtime, client: OutboundClient, run: RunContext): Promise<object> {
  const params = readParams(digestParamsSchema, run.params);
  let found: (ItemCounts & { stories: number; sources: SourceResult[] }) | undefined;
  const published = await publishEdition(runtime, run, params, async (info) => {
    // The feed libraries are loaded by the first digest, not by every process.
    const { buildDigest, describeFailure } = await import('./build.js');
    const { claim, secrets } = attemptOf(run);
    const history = await readHistory(runtime, claim.settings, params, info.plannedAt);
    const context = { client, history, secrets, signal: run.signal };
    const { counts, sources, stories, edition } = await buildDigest(params, info, context);
    for (const source of sources) if (source.error) run.log(describeFailure(source), 'warn');
    found = { ...counts, stories: stories.length, sources };
    return edition;
  });
  return { ...published, ...found };
}

export function createHandler(runtime: Runtime): LoadedHandler {
  const client = new OutboundClient(createDial(runtime.settings.outbound));
  return { run: (run) => refusalsArePermanent('params', digest(runtime, client, run)) };
}
