import { describeHandler } from '../../core/handlers/descriptor.js';
import { hasConfirmUrl, httpParamsSchema, sendsRun } from './params.js';

export const http = describeHandler({
  name: 'http',
  service: 'runner',
  params: httpParamsSchema,
  implementation: () => import('./handler.js'),
  usesInput: sendsRun,
  canConfirm: hasConfirmUrl,
});
