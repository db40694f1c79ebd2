import { type DigestParams, digestDefaults } from '../../../schemas/digest.js';
import { truncate } from '../../../schemas/limits.js';
import { toMillis } from '../../../schemas/time.js';
import type { OutboundClient } from '../../../shared/outbound/client.js';
import type { Edition, Occasion } from '../edition.js';
import { harvest } from '../feeds/harvest.js';
import { chooseStories, type Judged } from './choose.js';
import { renderDigest } from './render.js';

export interface SourceResult {
  name: string;
  url: string;
  items: number;
  error?: string | undefined;
}

export interface BuiltDigest {
  sources: SourceResult[];
  stories: Judged[];
  /** Nothing, when no story is worth sending. */
  edition: Edition | undefined;
}

export function describeFailure({ name, url, error }: SourceResult): string {
  return `${name === url ? name : `${name} (${url})`}: ${error}`;
}

/** Fetches, chooses and renders. It stores nothing, and rejects if every source fails. */
export async function buildDigest(
  params: DigestParams,
  occasion: Occasion,
  { client, sent, signal }: { client: OutboundClient; sent: ReadonlyMap<string, string>; signal: AbortSignal },
): Promise<BuiltDigest> {
  const timeout = toMillis(params.fetchTimeout ?? digestDefaults.fetchTimeout);
  const harvests = await harvest(client, params.sources, { timeout, signal });
  const sources = harvests.map(({ name, where, items, error }) => ({
    name,
    url: truncate(where, 200),
    items: items.length,
    error: error && truncate(error, 200),
  }));
  if (sources.every(({ error }) => error))
    throw new Error(`Every source failed. ${sources.map(describeFailure).join('; ')}`);
  const stories = chooseStories(harvests, params, { plannedAt: occasion.plannedAt, sent });
  const kept = stories.filter(({ dropped }) => !dropped);
  return { sources, stories, edition: kept.length > 0 ? renderDigest(kept, occasion, params.templates) : undefined };
}
