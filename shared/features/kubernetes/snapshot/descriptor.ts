import { describeHandler } from '../../../core/handlers/descriptor.js';
import { ofReports } from '../../reports/descriptor.js';
import { usesOwnCredentials } from '../params.js';
import { snapshotParamsSchema } from './params.js';

export const k8sSnapshot = describeHandler({
  name: 'k8s-snapshot',
  ...ofReports,
  params: snapshotParamsSchema,
  implementation: () => import('./handler.js'),
  usesHostRights: ({ params }) => [params?.clusters].flat().some(usesOwnCredentials),
});
