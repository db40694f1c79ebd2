import { refusal } from '../../../schemas/errors.js';
import { describeHandler } from '../../core/handlers/descriptor.js';
import { publishParamsSchema } from './params.js';

export const publish = describeHandler({
  name: 'publish',
  service: 'runner',
  params: publishParamsSchema,
  implementation: () => import('./handler.js'),
  resources: ({ params }) => [{ kind: 'topics', name: String(params?.topic), field: 'params.topic' }],
  check: ({ topic }, _job, topics) => {
    if (topics.isOwn(topic)) throw refusal('invalid', 'params.topic', "is one of Belfry's own; name one of yours");
  },
});
