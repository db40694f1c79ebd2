import { z } from 'zod';
import { fields, identifier, textOrNumber } from '../../../../schemas/fields.js';
import { limits } from '../../../../schemas/limits.js';
import { oneOrMany } from '../../../../schemas/recipients.js';
import { editionShape } from '../../../../schemas/report.js';
import { duration, time } from '../../../../schemas/time.js';
import { checkClusterAccess, clusterAccessShape, filledToken, namespace, savedToken } from '../params.js';

export const snapshotDefaults = {
  productLabel: ['product', 'app.kubernetes.io/part-of'],
  environmentLabel: ['environment', 'env'],
  requestTimeout: '30s',
};

export const clusterName = textOrNumber(identifier(64));

const labelKey = z
  .string()
  .regex(/^([a-z0-9.-]{1,253}\/)?[A-Za-z0-9][\w.-]{0,62}$/, 'must be the key of a label, such as example.com/team');

function clusterSchema(token: z.ZodString) {
  return fields({
    name: clusterName.describe('Stored in every row.'),
    ...clusterAccessShape(token),
    namespaces: oneOrMany(namespace, limits.namespacesPerCluster)
      .refine((names) => names.length > 0, 'must not be empty; leave it out to read every namespace')
      .optional(),
  }).superRefine(checkClusterAccess);
}

function paramsSchema(token: z.ZodString) {
  const labels = (fallback: string[]): z.ZodType<string[] | undefined> =>
    oneOrMany(labelKey, 10).optional().meta({ default: fallback, description: 'The first that is set counts.' });
  return fields({
    clusters: oneOrMany(clusterSchema(token), limits.clustersPerSnapshot)
      .refine((clusters) => clusters.length > 0, 'must not be empty')
      .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'must each have their own name'),
    productLabel: labels(snapshotDefaults.productLabel),
    environmentLabel: labels(snapshotDefaults.environmentLabel),
    requestTimeout: duration('1ms').optional().meta({ default: snapshotDefaults.requestTimeout }),
    ...editionShape,
  });
}

export const snapshotParamsSchema = paramsSchema(savedToken);
export const filledSnapshotParamsSchema = paramsSchema(filledToken);
export type SnapshotParams = z.infer<typeof filledSnapshotParamsSchema>;
export type Cluster = SnapshotParams['clusters'][number];

export const snapshotSummarySchema = z.object({
  date: z.string().describe("The date of the planned time, in the job's zone."),
  job: z.string(),
  run: z.string().describe('The run whose rows are stored.'),
  takenAt: time.describe('When it began to read.'),
  clusters: z.array(z.string()),
  workloads: z.int(),
  pods: z.int(),
});
export type SnapshotSummary = z.infer<typeof snapshotSummarySchema>;
