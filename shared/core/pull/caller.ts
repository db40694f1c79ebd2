import type { Access } from '../../../schemas/token.js';
import { hashOf } from '../../base/hash.js';
import type { Database } from '../../platform/store/store.js';
import { reaches } from '../access/access.js';
import { descriptorOf } from '../handlers/registry.js';
import { settingsFor } from '../jobs/canary.js';
import type { JobRow } from '../jobs/job-row.js';
import { definitionAt } from '../jobs/versions.js';
import type { RunRow } from '../runs/run-row.js';

/** The pull worker that makes a call. */
export interface Caller {
  access: Access;
  name: string;
}

/** Holds the locks of all pull workers, so that any process of the API can renew and release them. */
export const lockHolder = 'api';

/** An id for something of a worker's, which no other token can name. */
export function idOf({ access, name }: Caller, part: string): string {
  return hashOf(access.id, name, part);
}

/** A job may have been given a built-in handler since the attempt began, as when a canary is dropped. */
async function isBuiltInAttempt(database: Database, job: JobRow, run: RunRow): Promise<boolean> {
  if (!descriptorOf(settingsFor(job, run))) return false;
  const definition = (await definitionAt(database, job.job, Number(run.startedAt))) ?? job.definition;
  return descriptorOf(settingsFor({ ...job, definition }, run)) !== undefined;
}

/** Whether the caller may report on an attempt. A run tells only who has its latest, and an earlier one can only log. */
export async function mayReport(
  database: Database,
  { access, name }: Caller,
  { job, run, attempt }: { job: JobRow; run: RunRow; attempt: number },
): Promise<boolean> {
  const isOwn = attempt < run.attempt || (attempt === run.attempt && run.worker === name);
  return isOwn && reaches(access, run.job) && !(await isBuiltInAttempt(database, job, run));
}
