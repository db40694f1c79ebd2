import { notifyQueue } from '../../../schemas/delivery.js';
import { within } from '../../../schemas/errors.js';
import { checkTemplate } from '../../base/templates/liquid.js';
import { describeHandler } from '../../core/handlers/descriptor.js';
import { showsInput } from '../../core/handlers/template-scope.js';
import { withDestinations } from '../channels/destinations.js';
import { notifyParamsSchema } from './params.js';

export const notify = describeHandler({
  name: 'notify',
  service: 'notifier',
  params: notifyParamsSchema,
  implementation: () => import('./handler.js'),
  defaults: { queue: notifyQueue },
  ...withDestinations((params) => [['params', params]]),
  check: ({ title = '', text = '', to = [] }) => {
    within('params.title', () => checkTemplate(title));
    within('params.text', () => checkTemplate(text));
    for (const address of to) within('params.to', () => checkTemplate(address));
  },
  usesInput: ({ params }) => [params.title, params.text, params.to].flat().some(showsInput),
});
