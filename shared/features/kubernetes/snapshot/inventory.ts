import { truncate } from '../../../../schemas/limits.js';
import { listAll, type Source } from './list.js';
import {
  type Labels,
  type Metadata,
  type PodLine,
  podListing,
  replicaSetListing,
  type WorkloadObject,
  workloadListings,
} from './objects.js';
import { resourcesOf } from './resources.js';
import type { Inventory, Labelled, Pod, Workload } from './rows.js';

export interface Reading {
  cluster: string;
  productLabel: string[];
  environmentLabel: string[];
  /** Applied to all text from the cluster, which has seen the job's token and could repeat it. */
  redact(text: string): string;
}

type Owner = NonNullable<Metadata['ownerReferences']>[number];

// Kubernetes does not bound an owner's name and kind, or a status. One odd pod must not cost the day.
const longestName = 253;
const longestKind = 63;
const longestImages = 4000;

function controllerOf({ ownerReferences }: Metadata): Owner | undefined {
  return ownerReferences?.find(({ controller }) => controller);
}

function labelled({ productLabel, environmentLabel, redact }: Reading, ...places: Labels[]): Labelled {
  const firstOf = (keys: string[]): string | null => {
    const values = keys.flatMap((key) => places.map((labels) => labels?.[key]));
    const value = values.find((found) => typeof found === 'string' && found);
    return value ? redact(value) : null;
  };
  return { product: firstOf(productLabel), environment: firstOf(environmentLabel) };
}

function workloadOf(reading: Reading, workloadType: string, { metadata, spec, status }: WorkloadObject): Workload {
  const { cluster, redact } = reading;
  const { template } = spec;
  return {
    cluster,
    namespace: redact(metadata.namespace),
    workloadName: redact(metadata.name),
    workloadType,
    ...labelled(reading, metadata.labels, template.metadata?.labels),
    desiredReplicas: spec.replicas,
    availableReplicas: status?.availableReplicas ?? 0,
    image: truncate(redact(template.spec.containers.map(({ image }) => image).join(',')), longestImages),
    ...resourcesOf(template.spec),
  };
}

function podOf(reading: Reading, { metadata, status, restarts, node }: PodLine): Pod {
  const { cluster, redact } = reading;
  return {
    cluster,
    namespace: redact(metadata.namespace),
    podName: redact(metadata.name),
    workloadName: null,
    workloadType: null,
    status: truncate(redact(status), longestName),
    node: node && truncate(redact(node), longestName),
    restarts,
    ...labelled(reading, metadata.labels),
  };
}

function ownedBy({ redact }: Reading, pod: Pod, owner: Owner, workload: Workload | undefined): Pod {
  return {
    ...pod,
    workloadName: truncate(redact(owner.name), longestName),
    workloadType: truncate(redact(owner.kind), longestKind),
    // The workload's come first, so that a summary counts a pod with its workload.
    product: workload?.product ?? pod.product,
    environment: workload?.environment ?? pod.environment,
  };
}

/** Reads one cluster. Pods come first: an owner is older than its pod, so the later lists have it. */
export async function takeInventory(source: Source, reading: Reading): Promise<Inventory> {
  const pods = await listAll(source, podListing, (line) => ({
    pod: podOf(reading, line),
    controller: controllerOf(line.metadata),
  }));
  const ownersOfReplicaSets = new Map(
    await listAll(source, replicaSetListing, (metadata) => [metadata.uid, controllerOf(metadata)] as const),
  );
  const workloads = new Map<string, Workload>();
  for (const [type, listing] of Object.entries(workloadListings)) {
    const found = await listAll(
      source,
      listing,
      (item) => [item.metadata.uid, workloadOf(reading, type, item)] as const,
    );
    for (const [uid, workload] of found) workloads.set(uid, workload);
  }
  return {
    workloads: [...workloads.values()],
    pods: pods.map(({ pod, controller }) => {
      const owner = controller && (ownersOfReplicaSets.get(controller.uid) ?? controller);
      return owner ? ownedBy(reading, pod, owner, workloads.get(owner.uid)) : pod;
    }),
  };
}
