import { z } from 'zod';
import { fields, identifier, textOrNumber } from './fields.js';
import { limits } from './limits.js';
import { oneOrMany } from './recipients.js';
import { editionShape } from './report.js';
import { secretReference } from './secret-reference.js';
import { duration, time } from './time.js';

export const snapshotDefaults = {
  productLabel: ['product', 'app.kubernetes.io/part-of'],
  environmentLabel: ['environment', 'env'],
  requestTimeout: '30s',
};

export const clusterName = textOrNumber(identifier(64));

const namespace = textOrNumber(
  z.string().regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'must be the name of a namespace'),
);
const labelKey = z
  .string()
  .regex(/^([a-z0-9.-]{1,253}\/)?[A-Za-z0-9][\w.-]{0,62}$/, 'must be the key of a label, such as example.com/team');

function isServer(text: string): boolean {
  return /^https:\/\/[^@?#\s]+$/i.test(text) && URL.canParse(text);
}

/** The PEM text of a `ca`, which may be in base64 as a kubeconfig has it. */
export function pemOf(ca: string): string | undefined {
  return [ca, Buffer.from(ca, 'base64').toString()].find((text) => text.includes('-----BEGIN CERTIFICATE-----'));
}

/** A value that holds a secret is judged once it is filled. */
function orSecret(check: (text: string) => unknown): (text: string) => unknown {
  return (text) => text.search(secretReference) >= 0 || check(text);
}

function clusterSchema(token: z.ZodString) {
  return fields({
    name: clusterName.describe('Stored in every row.'),
    server: z
      .string()
      .trim()
      .max(2000)
      .refine(orSecret(isServer), 'must be an https:// address with no user, password or query')
      .optional(),
    token: token.optional(),
    ca: z
      .string()
      .refine(orSecret(pemOf), 'must be the text of a PEM certificate, or that in base64; a path is not read')
      .optional()
      .describe("Left out, the system's authorities."),
    context: z.string().min(1).max(300).optional().describe('Of the file that BELFRY_KUBECONFIG names.'),
    serviceAccount: z.literal(true).optional().describe("Use that of the report builder's own pod."),
    namespaces: oneOrMany(namespace, limits.namespacesPerCluster)
      .refine((names) => names.length > 0, 'must not be empty; leave it out to read every namespace')
      .optional(),
  }).superRefine(({ server, token, ca, context, serviceAccount }, issues) => {
    const refuse = (message: string, ...path: string[]): void => issues.addIssue({ code: 'custom', message, path });
    if ([server, context, serviceAccount].filter(Boolean).length !== 1) {
      refuse('needs exactly one of server, context and serviceAccount');
    } else if (server && !token) refuse('is required with server', 'token');
    else if (!server && (token || ca)) refuse('goes only with server; remove it', token ? 'token' : 'ca');
  });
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

/** As a job is saved. Its definition is stored and shown, so it may only refer to a token. */
export const snapshotParamsSchema = paramsSchema(
  z
    .string()
    .trim()
    .regex(
      new RegExp(`^${secretReference.source}$`),
      `must be a reference such as \${secret:CLUSTER_TOKEN}; give the report builder BELFRY_SECRET_CLUSTER_TOKEN`,
    ),
);

/** As a run gets them. */
export const filledSnapshotParamsSchema = paramsSchema(
  z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'names a secret that is not a token; it must be one word of ASCII, without "Bearer"'),
);
export type SnapshotParams = z.infer<typeof filledSnapshotParamsSchema>;
export type Cluster = SnapshotParams['clusters'][number];

export const snapshotSummarySchema = z.object({
  date: z.string().describe("Of the planned time, in the job's zone."),
  job: z.string(),
  run: z.string().describe('The run whose rows are stored.'),
  takenAt: time.describe('When it began to read.'),
  clusters: z.array(z.string()),
  workloads: z.int(),
  pods: z.int(),
});
export type SnapshotSummary = z.infer<typeof snapshotSummarySchema>;
