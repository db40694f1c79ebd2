import type { Language } from '../../../schemas/report.js';

export function figure(amount: number): string {
  return amount.toLocaleString('en-US', { maximumFractionDigits: amount < 1 ? 3 : amount < 100 ? 2 : 0 });
}

function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const en = {
  workloads: 'Workloads',
  pods: 'Pods',
  replicas: 'Available',
  cpu: 'CPU',
  memory: 'Memory',
  requests: 'Requests',
  groups: 'By product and environment',
  noProduct: '(no product)',
  short: 'Short of replicas',
  unhealthy: 'Pods that are not running',
  footnote: 'Available counts replicas. CPU and memory are the requests of all desired replicas.',
  colon: ': ',
  clusters: (names: string[]) => `${names.length === 1 ? 'Cluster' : 'Clusters'}: ${names.join(', ')}`,
  size: (workloads: number, pods: number) => `${counted(workloads, 'workload')}, ${counted(pods, 'pod')}`,
  cores: (amount: string) => `${amount} ${amount === '1' ? 'core' : 'cores'}`,
  restarts: (count: number) => counted(count, 'restart'),
  more: (count: number) => `and ${figure(count)} more`,
};
export type Wording = typeof en;

export const wordings: Record<Language, Wording> = {
  en,
  zh: {
    workloads: '工作负载',
    pods: 'Pod',
    replicas: '可用副本',
    cpu: 'CPU',
    memory: '内存',
    requests: '资源请求',
    groups: '按产品和环境汇总',
    noProduct: '（未标注产品）',
    short: '副本不足的工作负载',
    unhealthy: '未正常运行的 Pod',
    footnote: 'CPU 和内存为全部期望副本的请求量之和。',
    colon: '：',
    clusters: (names) => `集群：${names.join('、')}`,
    size: (workloads, pods) => `${figure(workloads)} 个工作负载，${figure(pods)} 个 Pod`,
    cores: (amount) => `${amount} 核`,
    restarts: (count) => `重启 ${figure(count)} 次`,
    more: (count) => `另有 ${figure(count)} 项`,
  },
};
