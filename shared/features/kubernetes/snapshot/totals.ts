import type { Group, Totals } from '../../reports/snapshot-totals.js';
import type { Inventory, Labelled, Pod, Workload } from './rows.js';

const healthyStatuses = ['Running', 'Completed', 'Succeeded'];

function sum<Item>(items: Item[], amountOf: (item: Item) => number): number {
  const total = items.reduce((soFar, item) => soFar + amountOf(item), 0);
  return Math.min(total, Number.MAX_SAFE_INTEGER);
}

export function isUnhealthy({ status }: Pod): boolean {
  return !healthyStatuses.includes(status);
}

export function missingReplicas({ desiredReplicas, availableReplicas }: Workload): number {
  return Math.max(desiredReplicas - availableReplicas, 0);
}

export function totalsOf({ workloads, pods }: Inventory): Totals {
  return {
    workloads: workloads.length,
    desiredReplicas: sum(workloads, (row) => row.desiredReplicas),
    // A rollout's spare replicas must not hide those that another workload lacks.
    availableReplicas: sum(workloads, (row) => row.desiredReplicas - missingReplicas(row)),
    cpuRequestMillicores: sum(workloads, (row) => (row.cpuRequestMillicores ?? 0) * row.desiredReplicas),
    memoryRequestMib: sum(workloads, (row) => (row.memoryRequestMib ?? 0) * row.desiredReplicas),
    pods: pods.length,
    troubledPods: pods.filter(isUnhealthy).length,
    restarts: sum(pods, (row) => row.restarts),
  };
}

/** By product and environment, with the largest CPU request first. */
export function groupsOf({ workloads, pods }: Inventory): Group[] {
  const groups = new Map<string, Labelled & Inventory>();
  const groupOf = ({ product, environment }: Labelled): Inventory => {
    const key = JSON.stringify([product, environment]);
    const group = groups.get(key) ?? { product, environment, workloads: [], pods: [] };
    groups.set(key, group);
    return group;
  };
  for (const workload of workloads) groupOf(workload).workloads.push(workload);
  for (const pod of pods) groupOf(pod).pods.push(pod);
  return [...groups.values()]
    .map((group) => ({ product: group.product, environment: group.environment, ...totalsOf(group) }))
    .sort((left, right) => right.cpuRequestMillicores - left.cpuRequestMillicores);
}
