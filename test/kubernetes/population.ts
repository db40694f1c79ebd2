import { expect } from 'vitest';
import { projectRoot } from '../support/product.js';
import type { ControlPlane } from './control-plane.js';

/** Deployments of one replica in the namespace `bulk`: more than a page of each kind that they make. */
export const bulk = 510;
export const workloadCount = bulk + 4;
export const podCount = bulk + 13;

const plain = { containers: [{ name: 'app', image: 'app:1' }] };
const twoSteps = { ...plain, initContainers: ['a', 'b'].map((name) => ({ name, image: 'step:1' })) };
const container = (name: string, requests?: object, limits?: object) => ({
  name,
  image: `${name}:1`,
  resources: { requests, limits },
});

function workload(name: string, replicas: number, labels: object, spec: object, templateLabels: object = {}) {
  const template = { metadata: { labels: { app: name, ...templateLabels } }, spec };
  return { metadata: { name, labels }, spec: { replicas, selector: { matchLabels: { app: name } }, template } };
}

const deployments = [
  workload(
    'web',
    3,
    { product: 'shop', env: 'prod' },
    {
      initContainers: [
        container('migrate', { cpu: '4', memory: '4Gi' }),
        { ...container('proxy', { cpu: '0.05', memory: '65536Ki' }), restartPolicy: 'Always' },
      ],
      containers: [
        container('web', { cpu: '250m', memory: '129e6' }, { cpu: '1.5', memory: '1.5Gi' }),
        container('log', undefined, { cpu: '100m', memory: '128M' }),
      ],
    },
  ),
  workload('idle', 0, {}, { containers: [{ name: 'app', image: '=1+1' }] }, { 'app.kubernetes.io/part-of': 'lab' }),
  workload('pooled', 0, {}, { ...plain, resources: { requests: { cpu: '1e0' }, limits: { cpu: '2', memory: '1G' } } }),
];

const states = (name: string, state: object, restartCount = 0) => [
  { name, image: 'app:1', imageID: '', ready: 'running' in state, state, restartCount },
];
const crashed = { lastState: { terminated: { exitCode: 1, finishedAt: '2020-01-01T00:00:00Z' } } };
const ready = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };

const barePods: Record<string, [spec: object, status: object]> = {
  crashing: [
    plain,
    {
      phase: 'Running',
      containerStatuses: [{ ...states('app', { waiting: { reason: 'CrashLoopBackOff' } }, 7)[0], ...crashed }],
    },
  ],
  done: [
    plain,
    { phase: 'Succeeded', containerStatuses: states('app', { terminated: { reason: 'Completed', exitCode: 0 } }) },
  ],
  evicted: [plain, { phase: 'Failed', reason: 'Evicted' }],
  starting: [twoSteps, { initContainerStatuses: states('a', { running: {} }, 2) }],
  leaving: [plain, ready],
  running: [plain, { ...ready, containerStatuses: states('app', { running: {} }) }],
};

export async function populate(plane: ControlPlane): Promise<void> {
  const { admin } = plane;
  const shopPods = '/api/v1/namespaces/shop/pods';
  const setStatus = (pod: string, status: object) =>
    admin.patch(
      `${shopPods}/${pod}/status`,
      { status },
      { headers: { 'content-type': 'application/merge-patch+json' } },
    );
  const create = (namespace: string, kind: string, object: object) =>
    admin.post(`/apis/apps/v1/namespaces/${namespace}/${kind}`, object);
  for (const name of ['shop', 'bulk']) await admin.post('/api/v1/namespaces', { metadata: { name } });

  for (const deployment of deployments) await create('shop', 'deployments', deployment);
  // Its name is that of a Deployment. Its second pod waits for the first, which is never ready.
  const database = { containers: [container('db', { cpu: '2', memory: '8Gi' })] };
  const namesake = workload('store', 2, { product: 'shop', env: 'prod' }, database);
  await create('shop', 'statefulsets', { ...namesake, metadata: { ...namesake.metadata, name: 'web' } });
  await create('shop', 'replicasets', workload('loose', 2, {}, plain));
  const job = { apiVersion: 'batch/v1', kind: 'Job', name: 'import', uid: 'import', controller: true };
  await admin.post(shopPods, { metadata: { name: 'import-1', ownerReferences: [job] }, spec: plain });
  for (const [name, [spec, status]] of Object.entries(barePods)) {
    await admin.post(shopPods, { metadata: { name, labels: { env: 'test' } }, spec: { ...spec, nodeName: 'node-1' } });
    await setStatus(name, status);
  }
  await admin.delete(`${shopPods}/leaving`);
  await Promise.all(
    Array.from({ length: bulk }, (_, index) => {
      const spec = { containers: [container('app', { cpu: `${index + 1}m`, memory: `${index + 1}Mi` })] };
      return create('bulk', 'deployments', workload(`app-${index + 1}`, 1, { product: `p${index % 3}` }, spec));
    }),
  );

  await plane.until(async () => {
    const { metadata } = (await admin.get('/api/v1/pods?limit=1')).data;
    expect(metadata.remainingItemCount + 1).toBe(podCount);
  });
  const { items } = (await admin.get(`${shopPods}?labelSelector=app%3Dweb`)).data;
  for (const { metadata } of items.slice(0, 2)) await setStatus(metadata.name, ready);
  await plane.until(async () => {
    const { status } = (await admin.get('/apis/apps/v1/namespaces/shop/deployments/web')).data;
    expect(status.availableReplicas).toBe(2);
  });
}

/** The tokens of the account that the docs describe, and of one that has its role in `shop` alone. */
export async function createAccounts(plane: ControlPlane): Promise<{ reader: string; shopReader: string }> {
  await plane.kubectl('apply', '-f', `${projectRoot}k8s/namespace.yaml`, '-f', `${projectRoot}k8s/snapshots/rbac.yaml`);
  await plane.kubectl('create', 'serviceaccount', 'shop-reader');
  const grant = ['--clusterrole=belfry-snapshot', '--serviceaccount=default:shop-reader'];
  await plane.kubectl('create', 'rolebinding', 'reader', '--namespace=shop', ...grant);
  const tokenOf = async (...account: string[]) => (await plane.kubectl('create', 'token', ...account)).trim();
  return { reader: await tokenOf('belfry-snapshot', '--namespace=belfry'), shopReader: await tokenOf('shop-reader') };
}
