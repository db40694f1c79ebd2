import { describeHandler } from '../../core/handlers/descriptor.js';
import { shellParamsSchema } from './params.js';

export const shell = describeHandler({
  name: 'shell',
  service: 'runner',
  params: shellParamsSchema,
  implementation: () => import('./handler.js'),
  needsFlag: '--allow-shell',
  usesHostRights: () => true,
});
