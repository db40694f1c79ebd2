import type { CommandOf } from '../../../schemas/command.js';
import { Refusal } from '../../../schemas/errors.js';
import { parse } from '../../../schemas/fields.js';
import { type JobDefinition, jobDefinitionSchema } from '../../../schemas/job.js';
import { parseJson } from '../../../schemas/json.js';
import type { Access } from '../../../schemas/token.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { readJob } from '../jobs/read-jobs.js';
import { previousVersion, readVersion } from '../jobs/versions.js';
import { authorizeDefinition } from './authorize.js';
import { type Definition, prepareDefinition } from './definition.js';

/** It is judged like a new definition: by today's rules, and by the grants of who asks now. */
export function judgeVersion(askers: Access[], stored: string): JobDefinition {
  const definition = parse(jobDefinitionSchema, parseJson(stored));
  for (const access of askers) authorizeDefinition(access, definition);
  return definition;
}

/** The version that a rollback will most likely bring back, so that its transaction need not wait for the bus. */
export async function prepareRollback(
  runtime: Runtime,
  access: Access,
  { job: key, data }: CommandOf<'rollback'>,
): Promise<Definition | undefined> {
  try {
    const job = await readJob(runtime.store, key, { deleted: true });
    const stored = await readVersion(runtime.store, job, data.version ?? previousVersion(job), 'version');
    return await prepareDefinition(runtime, judgeVersion([access], stored));
  } catch (error) {
    // A command before it in the batch may yet make it right.
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
