import { Refusal, refusal } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { type JobDefinition, jobDefinitionSchema } from '../../schemas/job.js';
import { checkDepth, stringifyJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import { topicsUnder } from '../../schemas/messages.js';
import type { Pool } from '../../schemas/pool.js';
import { secretReference } from '../../schemas/secret-reference.js';
import { longestDuration } from '../../schemas/time.js';
import { resolveDefinition } from '../../shared/core/jobs/check.js';
import type { BelfryFile } from '../../shared/features/belfry-file/schema.js';

export interface Remark {
  /** A line of a file, or the id of a row. Left out, it is about the whole source. */
  position?: number | undefined;
  text: string;
}

/** None of the sources retries a job or times it out, unless told to. */
export const noRetryOrTimeout = {
  timeout: longestDuration,
  retry: { delays: [] },
  onUnknown: 'fail',
} satisfies Partial<JobDefinition>;

const longestStem = 60;

/** A part of a key. Empty if the text has no Latin letter or digit. */
export function slugOf(text: string): string {
  return text
    .replace(/[^A-Za-z0-9_]+/g, '-')
    .replace(/^[-_]+/, '')
    .slice(0, longestStem)
    .replace(/-$/, '');
}

/** What an import has found so far, and all that it has to say. */
export class ImportedJobs {
  readonly remarks: Remark[] = [];
  readonly pools: Pool[] = [];
  omitted = 0;
  private readonly jobs: JobDefinition[] = [];
  private readonly keys = new Set<string>();
  private readonly repeats = new Map<string, number>();

  constructor(private readonly prefix: string) {}

  remark(position: number | undefined, text: string): void {
    this.remarks.push({ position, text });
  }

  /** Leaves out, and tells of, what `work` refuses. */
  attempt<Result>(position: number | undefined, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.omitted++;
      this.remark(position, `left out: ${error.message}`);
      return undefined;
    }
  }

  /** Checks a job as the server will, and adds it stopped. Returns its key, which is numbered if it was taken. */
  add(stem: string, job: Record<string, unknown>): string {
    if (this.jobs.length === limits.jobsPerFile) throw new Error(`It holds over ${limits.jobsPerFile} jobs; split it`);
    checkDepth(job);
    if (stringifyJson(job.params).search(secretReference) >= 0) {
      throw refusal('invalid', '', `it holds the text \${secret:…}, which Belfry would read as one of its secrets`);
    }
    let [key, count] = [this.prefix + stem, this.repeats.get(stem) ?? 1];
    while (this.keys.has(key)) key = `${this.prefix}${stem}-${++count}`;
    const given = parse(jobDefinitionSchema, { key, ...job });
    this.jobs.push({ ...resolveDefinition(given, { timezone: 'UTC', topics: topicsUnder('belfry') }), stopped: true });
    this.keys.add(key);
    this.repeats.set(stem, count);
    return key;
  }

  file(): BelfryFile & { jobs: JobDefinition[] } {
    return { jobs: this.jobs, ...(this.pools.length > 0 && { pools: this.pools }) };
  }
}
