import { type DigestParams, digestDefaults } from '../../../schemas/digest.js';
import { toMillis } from '../../../schemas/time.js';
import type { FeedItem, Harvest } from '../feeds/item.js';
import { ageOf, type Score, scorer } from './score.js';
import { type Story, storiesIn } from './stories.js';

export interface Judged extends Story {
  score: Score;
  /** Why it is left out, if it is. */
  dropped?: string | undefined;
}

/** Keeps the best that the caps allow. The default cap for a source gives way while there are too few. */
function keepBest(worthy: Judged[], params: DigestParams): void {
  const { maxItems = digestDefaults.maxItems, perSource } = params;
  const minItems = Math.min(params.minItems ?? digestDefaults.minItems, maxItems);
  const kept = new Set<Judged>();
  const counts = new Map<Harvest, number>();
  const fill = (cap: number, size: number): void => {
    for (const story of worthy) {
      const count = counts.get(story.source) ?? 0;
      if (kept.size >= size || count >= cap || kept.has(story)) continue;
      kept.add(story);
      counts.set(story.source, count + 1);
    }
  };
  const usualCap = perSource ?? digestDefaults.perSource;
  fill(usualCap, maxItems);
  for (let cap = usualCap + 1; perSource === undefined && cap <= minItems; cap++) fill(cap, minItems);
  for (const story of worthy.filter((each) => !kept.has(each))) {
    const count = counts.get(story.source) ?? 0;
    story.dropped = count >= usualCap ? `its source has ${count} already` : `not among the best ${maxItems}`;
  }
}

/** Every story, best first, with what became of it. `sent` holds the day on which each remembered mark went out. */
export function chooseStories(
  harvests: Harvest[],
  params: DigestParams,
  { plannedAt, sent }: { plannedAt: number; sent: ReadonlyMap<string, string> },
): Judged[] {
  const { keywords = [], freshFor: window = digestDefaults.freshFor } = params;
  const threshold = params.threshold ?? (keywords.some(({ weight = 1 }) => weight > 0) ? digestDefaults.threshold : 0);
  const freshFor = toMillis(window);
  // A date somewhat ahead is usually a feed's mistake about its zone.
  const isCurrent = (item: FeedItem): boolean => Math.abs(ageOf(item, plannedAt) ?? 0) <= freshFor;
  const scoreOf = scorer(keywords, { plannedAt, freshFor });
  const judged = storiesIn(harvests, isCurrent).map((story): Judged => {
    const score = scoreOf(story);
    const sentOn = story.marks.map((mark) => sent.get(mark)).find(Boolean);
    const isWeak = score.total < threshold;
    return {
      ...story,
      score,
      dropped: sentOn ? `sent on ${sentOn}` : isWeak ? `under the threshold of ${threshold}` : undefined,
    };
  });
  judged.sort((left, right) => right.score.total - left.score.total || (right.published ?? 0) - (left.published ?? 0));
  keepBest(
    judged.filter(({ dropped }) => !dropped),
    params,
  );
  const stale = storiesIn(harvests, (item) => !isCurrent(item)).map((story) => ({
    ...story,
    score: { total: 0, reasons: [], keywords: [] },
    dropped: `not within ${window} of the planned time`,
  }));
  return judged.concat(stale);
}
