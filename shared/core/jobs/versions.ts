import { type Refusal, refusal } from '../../../schemas/errors.js';
import { type FieldChange, fieldChanges } from '../../../schemas/field-changes.js';
import { inReadingOrder, type JobDefinition } from '../../../schemas/job.js';
import { parseJson } from '../../../schemas/json.js';
import { limits } from '../../../schemas/limits.js';
import type { Page } from '../../../schemas/messages.js';
import { toIsoOrNull } from '../../../schemas/time.js';
import type { JobVersion, VersionDiff } from '../../../schemas/version.js';
import type { PageRequest } from '../../platform/store/page.js';
import { allOf, sql } from '../../platform/store/sql.js';
import type { Database } from '../../platform/store/store.js';
import { Table } from '../../platform/store/table.js';
import { isSystemJob } from '../access/system-jobs.js';
import { type JobRow, withDefaults } from './job-row.js';

interface VersionRow {
  id: number;
  job: string;
  version: number;
  /** As in the job's row. */
  definition: string;
  savedAt: number | null;
  savedBy: string | null;
  restores: number | null;
}

const versionsTable = new Table<VersionRow>({
  name: 'belfry_job_versions',
  primaryKey: 'id',
  serial: true,
  fields: ['id', 'job', 'version', 'definition', 'savedAt', 'savedBy', 'restores'],
});

/** Between two stored definitions. Defaults count, since a new trigger or handler can change one that neither names. */
export function definitionChanges(before: string, after: string): FieldChange[] {
  const [was, is] = [before, after].map((text) => inReadingOrder(withDefaults(parseJson(text) as JobDefinition)));
  return fieldChanges(was, is);
}

/** Keeps the definition that a locked job has just been given, and lets the oldest go. */
export async function recordVersion(
  database: Database,
  { job, version, definition, updatedAt }: JobRow,
  { actor, restores }: { actor: string; restores?: number },
): Promise<void> {
  if (isSystemJob(job)) return;
  const oldest = version - limits.versionsPerJob;
  if (oldest > 0)
    await database.execute(sql`DELETE FROM belfry_job_versions WHERE job = ${job} AND version = ${oldest}`);
  // The number is taken only if an older release purged a job of this key, and left its versions.
  await database.execute(
    sql`INSERT INTO belfry_job_versions (job, version, definition, saved_at, saved_by, restores)
        VALUES (${[job, version, definition, updatedAt, actor, restores ?? null]})
        ${database.dialect.onConflict} definition = excluded.definition, saved_at = excluded.saved_at,
          saved_by = excluded.saved_by, restores = excluded.restores`,
  );
}

async function findVersion(database: Database, job: string, version: number): Promise<string | undefined> {
  return (await versionsTable.select(database, sql`WHERE job = ${job} AND version = ${version}`))[0]?.definition;
}

/** The definition that the job had at that time, if it is still kept. */
export async function definitionAt(database: Database, job: string, time: number): Promise<string | undefined> {
  const rest = sql`WHERE job = ${job} AND (saved_at IS NULL OR saved_at <= ${time}) ORDER BY version DESC LIMIT 1`;
  return (await versionsTable.select(database, rest))[0]?.definition;
}

/** When its definition was last saved. A stop or start moves `updatedAt` too. */
export async function savedAtOf(database: Database, { job, version, updatedAt }: JobRow): Promise<number> {
  const [row] = await versionsTable.select(database, sql`WHERE job = ${job} AND version = ${version}`);
  return row?.savedAt ?? updatedAt;
}

/** What a rollback brings back by default. For a deleted job, that is its last. */
export function previousVersion({ state, version }: JobRow): number {
  return state === 'deleted' ? version : version - 1;
}

function noSuchVersion({ version: current }: JobRow, version: number, field: string): Refusal {
  if (version === 0) return refusal('conflict', 'job', 'has no earlier version');
  if (version > current) return refusal('not-found', field, `must be at most ${current}, the current version`);
  return refusal('not-found', field, `version ${version} is no longer kept; choose one from the job's versions`);
}

/** Its definition, as it is stored. */
export async function readVersion(database: Database, job: JobRow, version: number, field: string): Promise<string> {
  const definition = version === job.version ? job.definition : await findVersion(database, job.job, version);
  if (definition === undefined) throw noSuchVersion(job, version, field);
  return definition;
}

/** Newest first. */
export async function listVersions(
  database: Database,
  { job, version: current }: JobRow,
  { limit, cursor }: PageRequest<number>,
): Promise<Page<JobVersion>> {
  const conditions = allOf(sql`job = ${job} AND version <= ${current}`, cursor !== undefined && sql`id < ${cursor}`);
  const rest = sql`${database.dialect.useIndex('versions_of_job')} WHERE ${conditions} ORDER BY version DESC`;
  const page = await versionsTable.selectPage(database, rest, limit, ['definition']);
  const items: JobVersion[] = [];
  for (const [index, { version, definition, savedAt, savedBy, restores }] of page.items.entries()) {
    const next = page.items[index + 1];
    const before = next?.version === version - 1 ? next.definition : await findVersion(database, job, version - 1);
    items.push({
      version,
      savedAt: toIsoOrNull(savedAt),
      savedBy,
      restores,
      definition: inReadingOrder(parseJson(definition) as JobDefinition),
      fields: before === undefined ? null : definitionChanges(before, definition),
    });
  }
  return { ...page, items };
}

export async function diffVersions(
  database: Database,
  job: JobRow,
  { to = job.version, from = Math.max(to - 1, 1) }: { from?: number | undefined; to?: number | undefined },
): Promise<VersionDiff> {
  const after = await readVersion(database, job, to, 'to');
  return { from, to, fields: definitionChanges(await readVersion(database, job, from, 'from'), after) };
}
