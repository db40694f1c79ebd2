import { refusal } from '../../../schemas/errors.js';
import type { JobDefinition } from '../../../schemas/job.js';
import { reportsQueue } from '../../../schemas/report.js';
import type { HandlerDescriptor } from '../../core/handlers/descriptor.js';
import { withDestinations } from '../channels/destinations.js';

/** What the handlers that make reports have in common. */
export const ofReports = {
  service: 'report-builder',
  // Each edition is built on the one before.
  defaults: { queue: reportsQueue, overlap: 'queue' },
  ...withDestinations(({ deliver }) => [deliver].flat().map((each, index) => [`params.deliver.${index}`, each])),
  usesInput: () => false,
  check: (_params: unknown, { shards = 1 }: JobDefinition): void => {
    if (shards !== 1) throw refusal('invalid', 'shards', 'must be 1: a report is built whole');
  },
} satisfies Partial<HandlerDescriptor>;
