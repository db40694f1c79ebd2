import { readFileSync } from 'node:fs';
import type { Dialect } from '../../shared/base/schedule/cron/fields.js';

// Answers computed by Quartz 2.5.2, Spring 7.0.9, and cronsim 2.7 checked against Debian cron 3.0pl1.
export type Valid = { dialect: Dialect; expr: string; tz: string; after: string; next: string[] };
type Vector = Valid | { dialect: Dialect; expr: string; invalid: true };

export function loadVectors(name: 'vectors' | 'daylight-saving'): Vector[] {
  const text = readFileSync(new URL(`../fixtures/cron/${name}.jsonl`, import.meta.url), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}
