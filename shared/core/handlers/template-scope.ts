import type { RunContext } from './handler.js';

/** What a template over a run may show, with or without `run.` before it. */
export function scopeOf({ id, job, source, key, scheduledFor, attempt, shard, shards, input }: RunContext): object {
  const facts = { id, job, source, key, scheduledFor, attempt, shard, shards, input };
  return { ...facts, run: facts };
}

/** Whether a template reads `input`, or the whole of `run`. */
export function showsInput(template: unknown): boolean {
  const tags = String(template ?? '').match(/\{\{.*?(?:\}\}|$)|\{%.*?(?:%\}|$)/gs) ?? [];
  return tags.some((tag) => /\binput\b|\brun\b(?!\.)/.test(tag));
}
