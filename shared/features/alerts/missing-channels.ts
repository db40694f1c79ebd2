import { deliveryJobOf } from '../../../schemas/delivery.js';
import type { JobWarnings } from '../../core/handlers/descriptor.js';
import { findJob } from '../../core/jobs/read-jobs.js';

export const missingAlertChannels: JobWarnings = async ({ owner }, { database, cached }) => {
  const warnings: string[] = [];
  for (const name of new Set([owner?.channel ?? [], owner?.escalate?.channel ?? []].flat())) {
    const job = await cached(`channel ${name}`, () => findJob(database, deliveryJobOf(name)));
    if (!job || job.state === 'deleted') warnings.push(`It names the channel "${name}", which does not exist.`);
  }
  return warnings;
};
