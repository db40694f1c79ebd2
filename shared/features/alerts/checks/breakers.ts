import { truncate } from '../../../../schemas/limits.js';
import { isSystemJob } from '../../../core/access/system-jobs.js';
import { breakerName, flowOf } from '../../../core/jobs/flow.js';
import { jobsTable, settingsOf } from '../../../core/jobs/job-row.js';
import { asOfJob } from '../../../core/runs/limits/breaker.js';
import { readFailingBreakers } from '../../../core/runs/limits/limit-set.js';
import type { Check } from '../conditions.js';

/** A channel's breaker is left out: the owners of the deliveries that it holds up are told. */
export const checkBreakers: Check = async ({ store }, _now, affected) => {
  const breakers = await readFailingBreakers(store);
  const keys = [...breakers.keys()].map((name) => name.slice(breakerName('').length));
  const jobs = await jobsTable.selectByKeys(
    store,
    keys.filter((key) => !isSystemJob(key)),
  );
  return jobs.flatMap((job) => {
    const limit = job.state === 'active' && flowOf(settingsOf(job))?.breaker;
    const { opening, cause = opening?.cause } = limit ? asOfJob(breakers.get(limit.name) ?? {}, job) : {};
    // A probe that is refused for its own reasons closes the breaker, and is no recovery.
    if (!opening && !(cause && affected.has(job.job))) return [];
    const fix = `Its runs wait, and go on by themselves once the target works. "belfry job reset ${job.job}" tries them now`;
    return {
      job: job.job,
      cause: `Its target is failing (${truncate(String(opening?.cause ?? cause), 500)}). ${fix}.`,
    };
  });
};
