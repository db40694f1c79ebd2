import type { Pod, Workload } from '../../shared/features/kubernetes/snapshot/rows.js';

const common = { cluster: 'main', namespace: 'shop', product: 'shop', environment: 'prod' };

export function workload(workloadName: string, rest: Partial<Workload> = {}): Workload {
  return {
    ...common,
    workloadName,
    workloadType: 'Deployment',
    desiredReplicas: 2,
    availableReplicas: 2,
    image: 'app:1',
    cpuRequestMillicores: 250,
    cpuLimitMillicores: null,
    memoryRequestMib: 512,
    memoryLimitMib: null,
    ...rest,
  };
}

export function pod(podName: string, rest: Partial<Pod> = {}): Pod {
  return {
    ...common,
    podName,
    workloadName: null,
    workloadType: null,
    status: 'Running',
    node: null,
    restarts: 0,
    ...rest,
  };
}
