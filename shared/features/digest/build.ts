import { truncate } from '../../../schemas/limits.js';
import { toMillis } from '../../../schemas/time.js';
import type { Secrets } from '../../base/secrets.js';
import type { OutboundClient } from '../../platform/outbound/client.js';
import type { Edition, EditionInfo } from '../reports/edition.js';
import { chooseStories, type ScoredStory } from './choose.js';
import { countItems, type ItemCounts, sumCounts } from './counts.js';
import { httpAddress, publicPart } from './feeds/links.js';
import { readSources } from './feeds/read-sources.js';
import type { History } from './history.js';
import { type DigestParams, digestDefaults, type Source } from './params.js';
import { renderDigest } from './render.js';

export interface SourceResult extends ItemCounts {
  name: string;
  url: string;
  error?: string | undefined;
}

export interface BuiltDigest {
  counts: ItemCounts;
  sources: SourceResult[];
  stories: ScoredStory[];
  /** Nothing, when no story is worth sending. */
  edition: Edition | undefined;
}

export function describeFailure({ name, url, error }: SourceResult): string {
  return `${name === url ? name : `${name} (${url})`}: ${error}`;
}

interface BuildContext {
  client: OutboundClient;
  history: History;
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
  info: EditionInfo,
  { client, history, secrets, signal }: BuildContext,
): Promise<BuiltDigest> {
  const timeout = toMillis(params.fetchTimeout ?? digestDefaults.fetchTimeout);
  const fetched = await readSources(client, params.sources, { timeout, signal });
  const shown = shownAddresses(params.sources, secrets);
  const brief = (text: string): string => truncate(secrets.redact(text), 200);
  const stories = chooseStories(fetched, params, info.plannedAt, history);
  const sources = countItems(fetched, stories).map(([{ name, where, error }, counts]) => ({
    name: secrets.redact(name),
    url: brief(shown.get(where) ?? where),
    ...counts,
    error: error && brief(error),
  }));
  if (sources.every(({ error }) => error))
    throw new Error(`Every source failed. ${sources.map(describeFailure).join('; ')}`);
  const kept = stories.filter(({ dropped }) => !dropped);
  const found = { counts: sumCounts(sources), sources, stories };
  if (kept.length === 0) return { ...found, edition: undefined };
  const marks = [...history.memory.marksFor(kept, fetched, info), ...history.windows.gapMarks(fetched)];
  return { ...found, edition: { ...renderDigest(kept, info, params.templates), marks } };
}
