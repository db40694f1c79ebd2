import { canonicalJson } from '../../../schemas/json.js';
import { settingsOf } from '../jobs/job-row.js';
import { noSuchJob } from '../jobs/job-set.js';
import { previousVersion, readVersion } from '../jobs/versions.js';
import { checkParents } from './check-parents.js';
import type { CommandHandler } from './context.js';
import { defineJob } from './define-job.js';
import { prepareDefinition } from './definition.js';
import { jobResult } from './job-commands.js';
import { judgeVersion } from './prepare-rollback.js';
import { askersOf } from './request.js';

export const rollback: CommandHandler<'rollback'> = async ({ job: key, data }, context) => {
  const { unit, request } = context;
  const job = unit.jobs.get(key);
  if (!job) throw noSuchJob(key);
  const { version = previousVersion(job) } = data;
  const given = judgeVersion(askersOf(request), await readVersion(unit.transaction, job, version, 'data.version'));
  const prepared = canonicalJson(request.definition?.given) === canonicalJson(given) ? request.definition : undefined;
  const definition = prepared ?? (await prepareDefinition(unit.runtime, given));
  await checkParents(unit, definition.resolved);
  const zoneAssumed = job.zoneAssumed && given.trigger?.timezone === settingsOf(job).trigger?.timezone;
  const sender = { ...context, restores: version };
  // A deleted job comes back stopped, since it may have been so. On any other, this has no effect.
  const saved = { ...definition, given: { ...given, stopped: true }, zoneAssumed };
  const { difference } = await defineJob(unit, saved, 'replace', sender);
  return jobResult(context, job, difference);
};
