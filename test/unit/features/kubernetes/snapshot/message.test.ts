import { expect, it } from 'vitest';
import { messageSchema } from '../../../../../schemas/delivery.js';
import { limits } from '../../../../../schemas/limits.js';
import { editionOf } from '../../../../../shared/features/kubernetes/snapshot/message.js';
import type { EditionInfo } from '../../../../../shared/features/reports/edition.js';
import { pod, workload } from '../../../../support/snapshot-rows.js';

const occasion: EditionInfo = { title: 'Workloads', language: 'en', plannedAt: 0, timezone: 'UTC', day: '2027-03-01' };
const inventory = {
  workloads: [
    workload('dns', { product: null, environment: null, cpuRequestMillicores: 5, memoryRequestMib: null }),
    workload('web', { availableReplicas: 3 }),
    workload('cart', { availableReplicas: 1 }),
  ],
  pods: [pod('web-1'), pod('done', { status: 'Completed' }), pod('cart-1', { status: '<b>Error', restarts: 4 })],
};

it('sums by product and environment, and names what is in trouble', () => {
  const { message, items } = editionOf(occasion, ['main'], inventory);
  expect(messageSchema.parse(message).mail?.text).toBe(`Workloads · 2027-03-01

Cluster: main
3 workloads, 3 pods · Available 5/6 · CPU 1.01 cores · Memory 2 GiB

By product and environment
- shop · prod: 2 workloads, 3 pods · Available 3/4 · CPU 1 core · Memory 2 GiB
- (no product): 1 workload, 0 pods · Available 2/2 · CPU 0.01 cores · Memory 0 MiB

Short of replicas
- cart (main/shop): 1/2

Pods that are not running
- cart-1 (main/shop): <b>Error · 4 restarts

Available counts replicas. CPU and memory are the requests of all desired replicas.
`);
  expect(message.mail.html).toContain('&lt;b&gt;Error');
  expect(items[0]).toMatchObject({ product: 'shop', cpuRequestMillicores: 1000, troubledPods: 1, restarts: 4 });
});

it('speaks Chinese', () => {
  const { text, html } = editionOf({ ...occasion, language: 'zh' }, ['main'], inventory).message.mail;
  expect(text).toContain('- shop · prod：2 个工作负载，3 个 Pod · 可用副本 3/4 · CPU 1 核 · 内存 2 GiB');
  expect(html).toContain('<html lang="zh">');
});

it('stays small, however many products there are', () => {
  const workloads = Array.from({ length: 10_000 }, (_, index) =>
    workload('w', { product: String(index).padEnd(63, 'p'), environment: 'e'.repeat(63), availableReplicas: 0 }),
  );
  const { message, items } = editionOf(occasion, ['main'], { workloads, pods: [] });
  expect(message.mail.html).toContain('and 9,950 more');
  expect(message.mail.html.length).toBeLessThan(100_000);
  expect(message.lines.length).toBeLessThan(30);
  expect(JSON.stringify(items).length).toBeLessThan(limits.reportBytes);
});
