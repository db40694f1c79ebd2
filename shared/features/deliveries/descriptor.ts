import { deliveryHandler, purposeOf } from '../../../schemas/delivery.js';
import type { JobSettings } from '../../../schemas/job.js';
import { describeHandler } from '../../core/handlers/descriptor.js';
import { channelSchema } from '../channels/schema.js';

const policyByPurpose = {
  // Better twice than never.
  alert: { priority: 1, onUnknown: 'retry' },
  // A person is waiting for the answer.
  test: { priority: 1, onUnknown: 'fail', retry: { delays: [] } },
} satisfies Record<string, Partial<JobSettings>>;

/** The handler of the system job that stands for each channel. */
export const deliver = describeHandler({
  name: deliveryHandler,
  service: 'notifier',
  params: channelSchema,
  implementation: () => import('./handler.js'),
  // A missing secret is the channel's fault, and not the message's.
  fillsOwnSecrets: true,
  isResumable: true,
  policyOf: (run) => {
    const purpose = purposeOf(run);
    return purpose && policyByPurpose[purpose];
  },
});
