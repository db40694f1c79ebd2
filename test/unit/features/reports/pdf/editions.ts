import type { Language } from '../../../../../schemas/report.js';
import { editionOf } from '../../../../../shared/features/kubernetes/snapshot/message.js';
import type { Pod, Workload } from '../../../../../shared/features/kubernetes/snapshot/rows.js';
import type { PdfEdition } from '../../../../../shared/features/reports/pdf/edition.js';

export const day = '2027-01-04';

/** A digest as it is stored. Each story may leave out any field. */
export function digest(stories: object[], title = 'Morning news', language: Language = 'en'): PdfEdition {
  const items = stories.map((story, index) => ({
    title: `Story ${index + 1}`,
    link: `https://example.com/${index + 1}`,
    summary: '',
    source: 'Example',
    alsoIn: [],
    age: null,
    ...story,
  }));
  return { kind: 'digest', day, message: { title: `${title} · ${day}`, language, lines: [] }, items };
}

/** A snapshot with one workload and one pod for each product. The first is short of a replica, and its pod crashes. */
export function snapshot(products: (string | null)[], title = 'Workloads', language: Language = 'en'): PdfEdition {
  const rows = products.map((product, index): Workload & Pod => ({
    product,
    environment: 'prod',
    cluster: 'east',
    namespace: 'shop',
    workloadName: `web-${index}`,
    workloadType: 'Deployment',
    desiredReplicas: 3,
    availableReplicas: index === 0 ? 2 : 3,
    image: 'web:1',
    cpuRequestMillicores: 250,
    cpuLimitMillicores: null,
    memoryRequestMib: 512,
    memoryLimitMib: null,
    podName: `web-${index}-x7k2p`,
    status: index === 0 ? 'CrashLoopBackOff' : 'Running',
    node: null,
    restarts: index === 0 ? 12 : 0,
  }));
  const occasion = { title, language, day, plannedAt: Date.parse(day), timezone: 'UTC' };
  return { kind: 'k8s-snapshot', day, ...editionOf(occasion, ['east'], { workloads: rows, pods: rows }) };
}
