/** Why an entry of a file gave no date. */
export type Omission = 'not a day off' | 'regional' | 'not a whole day' | 'cancelled' | 'skipped';

/** One holiday or make-up day, as a file names it. Dates are YYYY-MM-DD. */
export interface Entry {
  name: string;
  kind: 'daysOff' | 'workdays';
  dates: string[];
  /** Its dates come from a recurrence rule. */
  recurs?: boolean;
}

export interface Holidays {
  entries: Entry[];
  omitted: { name: string; why: Omission }[];
  /** The one year that the file says it is for. */
  year?: number;
}

export interface Selection {
  /** Leaves out the entries whose names hold one of these. */
  skip?: string[];
  /** Also takes the regional holidays whose descriptions name it. */
  region?: string;
}

export function mentions(text: string, part: string): boolean {
  return text.normalize('NFKC').toLowerCase().includes(part.normalize('NFKC').toLowerCase());
}

export function yearOf(date: string): number {
  return Number(date.slice(0, 4));
}
