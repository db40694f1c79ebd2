import { type Entry, mentions, type Omission } from './holidays.js';

/** What an iCalendar event says of itself. */
export interface EventWords {
  summary: string;
  description: string;
  /** `X-APPLE-SPECIAL-DAY` */
  specialDay: string;
}

const workedSummary =
  /\(班\)|^上班$|[补補](?:行上)?班|^上班 ?\([补補]|[调調]休上班|^(?:special|make-?up) work(?:ing)? ?day/i;

/** The kind that China's feeds give an event. */
function markOf({ summary, specialDay }: EventWords): Entry['kind'] | undefined {
  const plain = summary.normalize('NFKC');
  if (specialDay === 'ALTERNATE-WORKDAY') return 'workdays';
  if (specialDay === 'WORK-HOLIDAY' || plain.includes('(休)')) return 'daysOff';
  return workedSummary.test(plain) ? 'workdays' : undefined;
}

/** Such a feed also lists festivals and solar terms, which are worked. */
export function marksDaysOff(events: EventWords[]): boolean {
  return events.some((event) => markOf(event) === 'daysOff');
}

// In each of Google's languages, an observance has a second line on hiding it, with a path through the settings.
const observance = /^observance\b|\n.*google.*>/i;
const regional = /\([^()]*(?:r[eé]gion|地[区區域]|지역)[^()]*\)/i;
const halfDay = /half-day|半天假/i;

export function kindOf(event: EventWords, feed: { marksDaysOff: boolean; region?: string }): Entry['kind'] | Omission {
  const { summary, description } = event;
  const mark = markOf(event);
  if (mark) return mark;
  if (feed.marksDaysOff || observance.test(description)) return 'not a day off';
  if (halfDay.test(description)) return 'not a whole day';
  if (!regional.test(summary.normalize('NFKC'))) return 'daysOff';
  return feed.region && namesRegion(description, feed.region) ? 'daysOff' : 'regional';
}

/** The description reads "Public holiday in Hesse, Lower Saxony", which does not name Saxony. */
function namesRegion(description: string, region: string): boolean {
  const list = (description.split('\n')[0] ?? '').normalize('NFKC').replace(/^.*?(?: (?:in|en|em|dans) |:)/, '');
  return list.split(/[,、]/).some((name) => mentions(name, region.trim()) && mentions(region, name.trim()));
}
