import { Table } from '../../platform/store/table.js';

const countFields = ['succeeded', 'failed', 'skipped', 'cancelled', 'started', 'totalLag'] as const;

/** `started` counts the runs that had an attempt, over which the two lags are taken. */
export type Counts = Record<(typeof countFields)[number] | 'worstLag', number>;

/** The runs that ended in one minute, of the jobs under one prefix. The empty prefix stands for all. */
export interface StatsRow extends Counts {
  id: number;
  prefix: string;
  minute: number;
}

export const statsTable = new Table<StatsRow>({
  name: 'belfry_tallies',
  primaryKey: 'id',
  serial: true,
  fields: ['id', 'prefix', 'minute', ...countFields, 'worstLag'],
});

export const minute = 60_000;
export const statsKept = 7 * 86_400_000;

export function noCounts(): Counts {
  return { succeeded: 0, failed: 0, skipped: 0, cancelled: 0, started: 0, totalLag: 0, worstLag: 0 };
}

/** MySQL gives its sums as text. */
export function addCounts(total: Counts, more: Partial<Record<keyof Counts, number | string | null>>): void {
  for (const field of countFields) total[field] += Number(more[field] ?? 0);
  total.worstLag = Math.max(total.worstLag, Number(more.worstLag ?? 0));
}
