import { describeHandler } from '../../core/handlers/descriptor.js';
import { onPool } from '../pools/descriptor.js';
import { xxlJobParamsSchema } from './params.js';

export const xxlJob = describeHandler({
  name: 'xxl-job',
  service: 'runner',
  params: xxlJobParamsSchema,
  implementation: () => import('./handler.js'),
  ...onPool,
  usesInput: (_settings, source) => source !== 'after',
});
