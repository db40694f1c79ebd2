import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { parse as parseCsv } from 'csv-parse/sync';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { accessTo } from '../../shared/features/kubernetes/access.js';
import { type Get, getterFor } from '../../shared/features/kubernetes/request.js';
import { listAll } from '../../shared/features/kubernetes/snapshot/list.js';
import { podListing } from '../../shared/features/kubernetes/snapshot/objects.js';
import type { Cluster } from '../../shared/features/kubernetes/snapshot/params.js';
import { readSettings } from '../../shared/platform/runtime/settings.js';
import { Reader } from '../guides/reader.js';
import { runTo } from '../product/server.js';
import { freshEnvironment, type TestEnvironment } from '../support/environment.js';
import { Product } from '../support/product.js';
import { ControlPlane } from './control-plane.js';
import { bulk, createAccounts, podCount, populate, workloadCount } from './population.js';

const plane = new ControlPlane();
let tokens = { reader: '', shopReader: '' };

beforeAll(async () => {
  await plane.start(['deployment', 'replicaset', 'statefulset']);
  await populate(plane);
  tokens = await createAccounts(plane);
}, 900_000);

afterAll(() => plane.stop());

const byToken = (name: string, secret = 'READER') => ({
  name,
  server: plane.server,
  token: `\${secret:${secret}}`,
  ca: plane.ca,
});

async function startBelfry(extra: TestEnvironment = {}) {
  const settings = await freshEnvironment({
    BELFRY_SECRET_READER: `${tokens.reader}\n`,
    BELFRY_SECRET_SHOP: tokens.shopReader,
    BELFRY_SECRET_STALE: 'a-token-of-another-cluster',
    ...extra,
  });
  const server = await Product.start(settings);
  const define = (params: object, more: object = {}) =>
    server.call('PUT', '/jobs/snapshot', { handler: 'k8s-snapshot', params, ...more });
  const run = async (state: string) => server.call('GET', `/runs/${await runTo(server, state, 'snapshot')}`);
  const download = async (path: string) => {
    const headers = { authorization: `Bearer ${settings.BELFRY_TOKEN}` };
    const reply = await fetch(`${server.url}/api/v1/snapshots/${path}`, { headers });
    const bytes = Buffer.from(await reply.arrayBuffer());
    expect(reply.headers.get('content-type')).toBe('text/csv; charset=utf-8');
    expect(bytes.toString('hex', 0, 3)).toBe('efbbbf');
    return parseCsv<Record<string, string>>(bytes, { bom: true, columns: true });
  };
  return { server, settings, define, run, download };
}

// A zone where it is about noon, so that no test straddles its midnight.
const noon = { trigger: { cron: '0 0 1 1 *', timezone: `Etc/GMT${signed(new Date().getUTCHours() - 12)}` } };

function signed(hours: number): string {
  return hours < 0 ? String(hours) : `+${hours}`;
}

it('does what the guide says', async () => {
  const kubeconfig = plane.kubeconfig('guide', { token: tokens.reader });
  const reader = Reader.forTest({ '$HOME/.kube/config': kubeconfig, 'my-cluster': 'guide' });
  await reader.follow('docs/guides/snapshots.md', () => reader.untilSucceeded('belfry.deliver.platform'));
  expect((await reader.runs('platform.snapshot'))[0]?.output).toMatchObject({ workloads: workloadCount });
});

it('records every workload and pod, shows pods as kubectl does, and delivers the summary once', async () => {
  const { server, settings, define, run, download } = await startBelfry();
  await server.call('PUT', '/channels/team', { type: 'file', url: 'file:outbox' });
  await define({ clusters: byToken('main'), deliver: { channel: 'team' } }, noon);
  const { output } = await run('succeeded');
  expect(output).toMatchObject({
    clusters: ['main'],
    workloads: workloadCount,
    pods: podCount,
    deliveries: { made: 1 },
  });

  const workloads = await download(`${output.date}/workloads.csv`);
  const inShop = workloads.filter(({ namespace }) => namespace === 'shop');
  expect(inShop.map((row) => Object.values(row).slice(4).join('|'))).toEqual([
    "idle|Deployment|lab||0|0|'=1+1||||",
    'pooled|Deployment|||0|0|app:1|1000|2000|954|954',
    // 129e6 + 128M + 64Mi is 309.09 MiB, and 1.5Gi + 128M is 1658.07.
    'web|Deployment|shop|prod|3|2|web:1,log:1|400|1600|310|1659',
    'web|StatefulSet|shop|prod|2|0|db:1|2000||8192|',
  ]);
  const inBulk = workloads.filter(({ namespace }) => namespace === 'bulk');
  expect(inBulk.map((row) => `${row.workload_name} ${row.cpu_request_millicores} ${row.memory_request_mib}`)).toEqual(
    Array.from({ length: bulk }, (_, index) => `app-${index + 1} ${index + 1} ${index + 1}`).sort(),
  );

  const pods = await download(`${output.date}/pods.csv?job=snapshot&cluster=main`);
  const printed = (await plane.kubectl('get', 'pods', '-A', '-o', 'wide', '--no-headers')).trim().split('\n');
  const shown = printed.map((line) => {
    const [namespace, name, , status, restarts, , , node] = line.replace(/\(.* ago\)/, '').split(/\s+/);
    return [namespace, name, status, restarts, node].join(' ');
  });
  const stored = pods.map((pod) => [pod.namespace, pod.pod_name, pod.status, pod.restarts, pod.node || '<none>']);
  expect(stored.map((cells) => cells.join(' ')).sort()).toEqual(shown.sort());
  const owned = (namespace: string) =>
    pods.filter((pod) => pod.namespace === namespace).map((pod) => Object.values(pod).slice(5).join('|'));
  expect(owned('shop').sort()).toEqual([
    'import|Job|Pending||0||',
    'loose|ReplicaSet|Pending||0||',
    'loose|ReplicaSet|Pending||0||',
    'web|Deployment|Pending||0|shop|prod',
    'web|Deployment|Running||0|shop|prod',
    'web|Deployment|Running||0|shop|prod',
    'web|StatefulSet|Pending||0|shop|prod',
    '||Completed|node-1|0||test',
    '||CrashLoopBackOff|node-1|7||test',
    '||Evicted|node-1|0||test',
    '||Init:0/2|node-1|2||test',
    '||Running|node-1|0||test',
    '||Terminating|node-1|0||test',
  ]);
  expect(owned('bulk').sort()).toEqual(
    Array.from({ length: bulk }, (_, index) => `app-${index + 1}|Deployment|Pending||0|p${index % 3}|`).sort(),
  );

  const report = await server.call('GET', `/reports/${output.report}`);
  expect(report.text).toContain(
    '- shop · prod: 2 workloads, 4 pods · Available 2/5 · CPU 5.2 cores · Memory 16.91 GiB',
  );
  const outbox = join(settings.BELFRY_DATA, 'outbox');
  await expect.poll(() => existsSync(outbox) && readdirSync(outbox).length).toBe(2);
  const again = await run('succeeded');
  expect(again.output.report).toBe(output.report);
  expect(await server.runs({ job: 'belfry.deliver.team' })).toHaveLength(1);
  expect((await server.call('GET', '/snapshots')).items).toMatchObject([{ date: output.date, run: again.id }]);
});

it('replaces the day whole, and leaves it alone when a cluster cannot be read', async () => {
  const credential = { apiVersion: 'client.authentication.k8s.io/v1', status: { token: tokens.reader } };
  const exec = { command: 'cat', args: [plane.write('credential.json', JSON.stringify(credential))] };
  const { server, define, run, download } = await startBelfry({ BELFRY_KUBECONFIG: plane.kubeconfig('ops', { exec }) });
  const narrow = { ...byToken('narrow', 'SHOP'), namespaces: ['shop'] };
  await define({ clusters: [byToken('one'), { name: 'two', context: 'ops' }, narrow] }, noon);
  const { date } = (await run('succeeded')).output;
  expect(await download(`${date}/pods.csv`)).toHaveLength(2 * podCount + 13);
  expect(await download(`${date}/workloads.csv?cluster=two`)).toHaveLength(workloadCount);

  await define({ clusters: [narrow], productLabel: 'app' }, noon);
  await run('succeeded');
  const kept = await download(`${date}/workloads.csv`);
  expect(kept.map(({ cluster, product }) => `${cluster} ${product}`)).toEqual(
    ['idle', 'pooled', 'web', 'store'].map((product) => `narrow ${product}`),
  );
  expect((await server.request('GET', `/snapshots/${date}/pods.csv?cluster=two`)).status).toBe(404);

  const untrusted = { ...byToken('untrusted'), ca: undefined };
  await define({ clusters: [byToken('one'), byToken('stale', 'STALE'), byToken('wide', 'SHOP'), untrusted] }, noon);
  const { error, attempt } = await run('failed');
  expect(attempt).toBe(1);
  expect(error).toMatch(/^The cluster stale could not be read. It refused the credentials \(401\); put a valid token/);
  expect(error).toContain('wide could not be read. The account may not list pods in all namespaces (403)');
  expect(error).toContain('untrusted could not be read. Its certificate is not trusted');
  expect(await download(`${date}/workloads.csv`)).toEqual(kept);
});

it("dates a slot's rows by its planned time in the job's zone", async () => {
  const { server, define } = await startBelfry();
  // At every hour, one of these has another date than UTC.
  const timezone = new Date().getUTCHours() < 11 ? 'Etc/GMT+12' : 'Pacific/Kiritimati';
  const trigger = { cron: '*/2 * * * * *', timezone };
  await define({ clusters: { ...byToken('main'), namespaces: 'shop' } }, { trigger });
  const stored = async () => (await server.call('GET', '/snapshots')).items[0];
  await expect.poll(stored).toBeDefined();
  const { date, run, pods } = await stored();
  const { scheduledFor } = await server.call('GET', `/runs/${run}`);
  expect([date, pods]).toEqual([new Date(scheduledFor).toLocaleDateString('sv', { timeZone: timezone }), 13]);
});

async function getterOf(cluster: Cluster): Promise<Get> {
  return getterFor(await accessTo(cluster, readSettings({})), 30_000, new AbortController().signal);
}

it('starts a list again when its continue token has expired', async () => {
  const real = await getterOf({ ...byToken('main'), token: tokens.reader });
  const statuses: number[] = [];
  const get: Get = async (path, accept) => {
    if (statuses.length === 1) await plane.compact();
    const reply = await real(path, accept);
    statuses.push(reply.status);
    return reply;
  };
  const uids = await listAll({ get, renewal: '' }, podListing, ({ metadata }) => metadata.uid);
  expect([statuses, uids.length, new Set(uids).size]).toEqual([[200, 410, 200, 200], podCount, podCount]);
});

it("reads with a pod's service account", async () => {
  const mount = 'var/run/secrets/kubernetes.io/serviceaccount';
  mkdirSync(join(plane.folder, mount), { recursive: true });
  plane.write(`${mount}/token`, tokens.reader);
  plane.write(`${mount}/ca.crt`, plane.ca);
  const { loadFromCluster } = KubeConfig.prototype;
  vi.spyOn(KubeConfig.prototype, 'loadFromCluster').mockImplementation(function (this: KubeConfig) {
    loadFromCluster.call(this, plane.folder);
  });
  vi.stubEnv('KUBERNETES_SERVICE_HOST', new URL(plane.server).hostname);
  vi.stubEnv('KUBERNETES_SERVICE_PORT', new URL(plane.server).port);
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  const get = await getterOf({ name: 'home', serviceAccount: true });
  expect(await listAll({ get, renewal: '' }, podListing, () => 1)).toHaveLength(podCount);
});
