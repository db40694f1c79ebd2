import { describeHandler } from '../../../core/handlers/descriptor.js';
import { k8sJobParamsSchema, usesOwnCredentials } from '../params.js';

export const k8sJob = describeHandler({
  name: 'k8s-job',
  service: 'runner',
  params: k8sJobParamsSchema,
  implementation: () => import('./handler.js'),
  usesHostRights: ({ params }) => !params?.cluster || usesOwnCredentials(params.cluster),
  usesInput: () => false,
});
