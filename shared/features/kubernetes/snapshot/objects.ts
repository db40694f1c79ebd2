import { z } from 'zod';
import { parseQuantity } from './quantity.js';

// The parts of Kubernetes objects that a snapshot needs. Parsing drops the rest.

const quantity = z.coerce.string().transform(parseQuantity).pipe(z.bigint());
const amounts = z.object({ cpu: quantity.optional(), memory: quantity.optional() }).optional();
const resources = z.object({ requests: amounts, limits: amounts }).optional();
const container = z.object({ image: z.string().optional(), restartPolicy: z.string().optional(), resources });

export const podSpecSchema = z.object({
  containers: z.array(container),
  initContainers: z.array(container).default([]),
  resources,
});
export type PodSpec = z.infer<typeof podSpecSchema>;

const labels = z.record(z.string(), z.string().max(63)).optional();
export type Labels = z.infer<typeof labels>;

const metadata = z.object({
  uid: z.string(),
  namespace: z.string().max(63),
  name: z.string().max(253),
  labels,
  ownerReferences: z
    .array(z.object({ uid: z.string(), kind: z.string(), name: z.string(), controller: z.boolean().optional() }))
    .optional(),
});
export type Metadata = z.infer<typeof metadata>;

export interface ListPage<Item> {
  items: Item[];
  /** The token of the next page. */
  next: string | undefined;
}

/** One kind of list, and the form in which it is asked for. */
export interface Listing<Item> {
  api: string;
  resource: string;
  accept: string;
  page: z.ZodType<ListPage<Item>>;
}

const listMetadata = z.object({ continue: z.string().optional() });

function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<ListPage<Item>> {
  return z
    .object({ metadata: listMetadata, items: z.array(item).nullable() })
    .transform(({ metadata, items }) => ({ items: items ?? [], next: metadata.continue }));
}

function asMeta(kind: string): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1`;
}

const workload = z.object({
  metadata,
  spec: z.object({
    replicas: z.int32().default(1),
    template: z.object({ metadata: z.object({ labels }).optional(), spec: podSpecSchema }),
  }),
  status: z.object({ availableReplicas: z.int32().optional() }).optional(),
});
export type WorkloadObject = z.infer<typeof workload>;

function workloadsOf(resource: string): Listing<WorkloadObject> {
  return { api: 'apis/apps/v1', resource, accept: 'application/json', page: pageOf(workload) };
}

export const workloadListings = { Deployment: workloadsOf('deployments'), StatefulSet: workloadsOf('statefulsets') };

export const replicaSetListing: Listing<Metadata> = {
  api: 'apis/apps/v1',
  resource: 'replicasets',
  accept: `${asMeta('PartialObjectMetadataList')},application/json`,
  page: pageOf(z.object({ metadata }).transform((object) => object.metadata)),
};

export interface PodLine {
  metadata: Metadata;
  status: string;
  restarts: number;
  node: string | null;
}

const podColumns = ['Status', 'Restarts', 'Node'];

const podTable = z.object({
  metadata: listMetadata,
  columnDefinitions: z
    .array(z.object({ name: z.string() }).transform(({ name }) => name))
    .refine((names) => podColumns.every((name) => names.includes(name))),
  rows: z.array(z.object({ cells: z.array(z.unknown()), object: z.object({ metadata }) })).nullable(),
});

/** The table that `kubectl get pods` prints. The server works out each status, by the rules of its own version. */
export const podListing: Listing<PodLine> = {
  api: 'api/v1',
  resource: 'pods',
  accept: asMeta('Table'),
  page: podTable.transform(({ metadata, columnDefinitions, rows }) => ({
    next: metadata.continue,
    items: (rows ?? []).map(({ cells, object }) => {
      const [status = '', restarts = '', node = ''] = podColumns.map((name) =>
        String(cells[columnDefinitions.indexOf(name)]),
      );
      // Restarts read like "3 (5m ago)".
      const count = Number.parseInt(restarts, 10) || 0;
      return { metadata: object.metadata, status, restarts: count, node: node === '<none>' ? null : node };
    }),
  })),
};
