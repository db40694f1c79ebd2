import { z } from 'zod';
import { fields, textOrNumber } from '../../../schemas/fields.js';
import { isRecord } from '../../../schemas/json.js';
import { secretReference } from '../../../schemas/secret-reference.js';

export const namespace = textOrNumber(
  z.string().regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'must be the name of a namespace'),
);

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

/** As a job is saved. Its definition is stored and shown, so it may only refer to a token. */
export const savedToken = z
  .string()
  .trim()
  .regex(
    new RegExp(`^${secretReference.source}$`),
    `must be a reference such as \${secret:CLUSTER_TOKEN}; give the job's worker BELFRY_SECRET_CLUSTER_TOKEN`,
  );

/** As a run gets it. */
export const filledToken = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, 'names a secret that is not a token; it must be one word of ASCII, without "Bearer"');

export function clusterAccessShape(token: z.ZodString) {
  return {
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
      .describe("Default: the system's authorities."),
    context: z.string().min(1).max(300).optional().describe('A context in the file that BELFRY_KUBECONFIG names.'),
    serviceAccount: z.literal(true).optional().describe("Use the service account of the worker's own pod."),
  };
}
export type ClusterAccess = z.infer<z.ZodObject<ReturnType<typeof clusterAccessShape>>>;

export function checkClusterAccess(
  { server, token, ca, context, serviceAccount }: ClusterAccess,
  issues: z.RefinementCtx,
): void {
  const refuse = (message: string, ...path: string[]): void => issues.addIssue({ code: 'custom', message, path });
  if ([server, context, serviceAccount].filter(Boolean).length !== 1) {
    refuse('needs exactly one of server, context and serviceAccount');
  } else if (server && !token) refuse('is required with server', 'token');
  else if (!server && (token || ca)) refuse('goes only with server; remove it', token ? 'token' : 'ca');
}

const anyObject = z.record(z.string(), z.unknown());

function jobParamsSchema(token: z.ZodString) {
  return fields({
    cluster: fields(clusterAccessShape(token))
      .superRefine(checkClusterAccess)
      .optional()
      .describe("Default: the runner's own, by its service account."),
    namespace: namespace.optional().describe('Default: the namespace of the context or the pod, else `default`.'),
    jobTemplate: fields({ metadata: anyObject.optional(), spec: anyObject }).describe(
      'As in a CronJob. The cluster checks it.',
    ),
  });
}

export const k8sJobParamsSchema = jobParamsSchema(savedToken);
export const filledK8sJobParamsSchema = jobParamsSchema(filledToken);
export type K8sJobParams = z.infer<typeof filledK8sJobParamsSchema>;

/** Whether a cluster, as a job gives it, is reached with the worker's own credentials. */
export function usesOwnCredentials(cluster: unknown): boolean {
  return isRecord(cluster) && Boolean(cluster.context || cluster.serviceAccount);
}
