import { digestDefaults, digestParamsSchema } from '../../../schemas/digest.js';
import { toMillis } from '../../../schemas/time.js';
import { OutboundClient } from '../../../shared/outbound/client.js';
import { createDial } from '../../../shared/outbound/dial.js';
import { marksSince } from '../../../shared/reports/reports.js';
import type { Runtime } from '../../../shared/runtime/runtime.js';
import { attemptOf } from '../../../shared/worker/attempt.js';
import type { Handler, RunContext } from '../../../shared/worker/handler.js';
import { readParams, refusalsArePermanent } from '../../../shared/worker/params.js';
import { publishEdition } from '../edition.js';
import type { SourceResult } from './build.js';

async function digest(runtime: Runtime, client: OutboundClient, run: RunContext): Promise<object> {
  const params = readParams(digestParamsSchema, run.params);
  let found: { stories: number; kept: number; sources: SourceResult[] } | undefined;
  const published = await publishEdition(runtime, run, params, async (occasion) => {
    // The feed libraries are loaded by the first digest, not by every process.
    const { buildDigest, describeFailure } = await import('./build.js');
    const since = occasion.plannedAt - toMillis(params.remember ?? digestDefaults.remember);
    const sent = await marksSince(runtime.store, run.job, since);
    const means = { client, sent, secrets: attemptOf(run).secrets, signal: run.signal };
    const { sources, stories, edition } = await buildDigest(params, occasion, means);
    for (const source of sources) if (source.error) run.log(describeFailure(source), 'warn');
    found = { stories: stories.length, kept: edition?.items.length ?? 0, sources };
    return edition;
  });
  return { ...published, ...found };
}

export function digestHandler(runtime: Runtime): Handler {
  const client = new OutboundClient(createDial(runtime.settings.outbound));
  return (run) => refusalsArePermanent('params', digest(runtime, client, run));
}
