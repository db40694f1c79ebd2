import { type DigestParams, digestDefaults, type Source } from '../../../schemas/digest.js';
import { truncate } from '../../../schemas/limits.js';
import { toMillis } from '../../../schemas/time.js';
import type { OutboundClient } from '../../../shared/outbound/client.js';
import type { Secrets } from '../../../shared/secrets/secrets.js';
import type { Edition, Occasion } from '../edition.js';
import { harvest } from '../feeds/harvest.js';
import { httpAddress, publicPart } from '../feeds/links.js';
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

interface Means {
  client: OutboundClient;
  sent: ReadonlyMap<string, string>;
  secrets: Secrets;
  signal: AbortSignal;
}

/** How each source's address is shown. It is masked while whole, since a secret that has lost its end is not found. */
function shownAddresses(sources: Source[], secrets: Secrets): Map<string, string> {
  return new Map(
    sources.flatMap(({ url = '' }) => {
      const [address, masked] = [httpAddress(url), httpAddress(secrets.redact(url))];
      return address ? [[publicPart(address), masked ? publicPart(masked) : '[secret]'] as const] : [];
    }),
  );
}

/** Fetches, chooses and renders. It stores nothing, and rejects if every source fails. */
export async function buildDigest(
  params: DigestParams,
  occasion: Occasion,
  { client, sent, secrets, signal }: Means,
): Promise<BuiltDigest> {
  const timeout = toMillis(params.fetchTimeout ?? digestDefaults.fetchTimeout);
  const harvests = await harvest(client, params.sources, { timeout, signal });
  const shown = shownAddresses(params.sources, secrets);
  const brief = (text: string): string => truncate(secrets.redact(text), 200);
  const sources = harvests.map(({ name, where, items, error }) => ({
    name: secrets.redact(name),
    url: brief(shown.get(where) ?? where),
    items: items.length,
    error: error && brief(error),
  }));
  if (sources.every(({ error }) => error))
    throw new Error(`Every source failed. ${sources.map(describeFailure).join('; ')}`);
  const stories = chooseStories(harvests, params, { plannedAt: occasion.plannedAt, sent });
  const kept = stories.filter(({ dropped }) => !dropped);
  return { sources, stories, edition: kept.length > 0 ? renderDigest(kept, occasion, params.templates) : undefined };
}
