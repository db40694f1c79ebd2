import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Reader } from '../guides/reader.js';
import { patiently, runTo, untilRun } from '../product/server.js';
import { freshEnvironment } from '../support/environment.js';
import { belfry, Product, projectRoot } from '../support/product.js';
import { ControlPlane } from './control-plane.js';

const plane = new ControlPlane();
let kubeconfig = '';

beforeAll(async () => {
  await plane.start(['deployment', 'replicaset', 'job', 'garbagecollector']);
  await plane.kubectl('apply', '-f', `${projectRoot}k8s/namespace.yaml`, '-f', `${projectRoot}k8s/jobs/rbac.yaml`);
  const token = await plane.kubectl('create', 'token', 'belfry-runner', '--namespace=belfry');
  kubeconfig = plane.kubeconfig('runner', { token: token.trim() });
}, 900_000);

afterAll(() => plane.stop());

const manifest = `apiVersion: batch/v1
kind: CronJob
metadata: { name: Close_Orders }
spec:
  schedule: "0 0 1 1 ?"
  jobTemplate:
    metadata: { labels: { team: shop } }
    spec:
      backoffLimit: 0
      template: { spec: { restartPolicy: Never, containers: [{ name: close, image: shop/close }] } }
`;
const job = 'k8s.Close_Orders';
const pods = '/api/v1/namespaces/default/pods';

async function podsOf(id: string, attempt = 1, name = 'k8s-close-orders') {
  return (await plane.admin.get(`${pods}?labelSelector=job-name=${name}-${id}-${attempt}`)).data.items;
}

/** Does a kubelet's part. The Job's own controller draws the conclusion. */
async function endPod(id: string, phase: string, attempt = 1, name?: string) {
  await expect.poll(() => podsOf(id, attempt, name)).toHaveLength(1);
  const [{ metadata }] = await podsOf(id, attempt, name);
  const headers = { 'content-type': 'application/merge-patch+json' };
  await plane.admin.patch(`${pods}/${metadata.name}/status`, { status: { phase } }, { headers });
}

test(
  'an imported CronJob is followed to its end across a restart, retried under a new name, and deleted on a cancel',
  patiently,
  async () => {
    const settings = await freshEnvironment({ BELFRY_KUBECONFIG: kubeconfig });
    const { stdout } = await belfry(
      {},
      'import',
      'cronjob',
      plane.write('close.yaml', manifest),
      '--context',
      'runner',
      '--json',
    );
    const [definition] = JSON.parse(stdout).jobs;
    const first = await Product.start(settings);
    await first.call('POST', '/apply', { jobs: [{ ...definition, retry: { delays: ['0s'] } }] });
    await first.call('POST', `/jobs/${job}/start`);
    const id = await runTo(first, 'running', job);
    await untilRun(first, id, { reason: expect.stringContaining('handed-over') });
    await first.kill('SIGTERM');

    const server = await Product.start(settings);
    await endPod(id, 'Failed');
    await endPod(id, 'Succeeded', 2);
    await untilRun(server, id, {
      output: { job: `k8s-close-orders-${id}-2` },
      attempts: [{ outcome: 'failed', error: expect.stringContaining('backoff limit') }, { outcome: 'succeeded' }],
    });
    const made = JSON.parse(await plane.kubectl('get', 'job', `k8s-close-orders-${id}-2`, '-o', 'json'));
    expect(made).toMatchObject({ metadata: { labels: { team: 'shop' } }, spec: { ttlSecondsAfterFinished: 3600 } });

    await server.call('PUT', `/jobs/${job}`, definition);
    const [cancelled, deleted] = [await runTo(server, 'running', job), await runTo(server, 'running', job)];
    for (const each of [cancelled, deleted]) await expect.poll(() => podsOf(each)).toHaveLength(1);
    await server.call('POST', `/runs/${cancelled}/cancel`);
    await expect.poll(() => podsOf(cancelled), { timeout: 90_000 }).toEqual([]);
    await plane.kubectl('delete', 'job', `k8s-close-orders-${deleted}-1`);
    await untilRun(server, deleted, { state: 'failed', attempts: [{ outcome: 'unknown' }] });

    const refusals = [
      [{ jobTemplate: { spec: { ...definition.params.jobTemplate.spec, backofLimit: 1 } } }, /HTTP 400.*backofLimit/],
      [{ namespace: 'kube-system' }, /HTTP 403.*cannot create/],
    ] as const;
    for (const [change, words] of refusals) {
      await server.call('PUT', `/jobs/${job}`, { ...definition, params: { ...definition.params, ...change } });
      await untilRun(server, await runTo(server, 'failed', job), { error: expect.stringMatching(words) });
    }
    const operator = await server.issue({ name: 'team', role: 'operator' });
    expect((await operator('PUT', `/jobs/${job}`, definition)).status).toBe(403);
  },
);

test('the manifests pass strict validation, and their pods the restricted level, with and without the opt-ins', async () => {
  const folder = join(plane.folder, 'k8s');
  cpSync(`${projectRoot}k8s`, folder, { recursive: true });
  const apply = () => plane.kubectl('apply', '--kustomize', folder, '--validate=strict', '--warnings-as-errors');
  const accounts = () =>
    plane.kubectl(
      'get',
      'pods',
      '--namespace=belfry',
      '-o',
      'jsonpath={range .items[*]}[{.spec.serviceAccountName}]{end}',
    );
  await apply();
  await expect.poll(accounts).toBe('[]'.repeat(9));
  await expect(plane.kubectl('run', 'loose', '--namespace=belfry', '--image=a')).rejects.toThrow(
    /violates PodSecurity "restricted/,
  );

  const file = join(folder, 'kustomization.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('# components:', 'components:'));
  await apply();
  await expect.poll(accounts).toMatch(/belfry-snapshot.*belfry-runner/);
});

test('the guide does what it says', async () => {
  const reader = Reader.forTest({ '$HOME/.kube/config': kubeconfig, 'my-cluster': 'runner' });
  await reader.follow('docs/guides/kubernetes-jobs.md', async () => {
    const [run] = await reader.runs('shop.clean');
    await endPod(String(run?.id), 'Succeeded', 1, 'shop-clean');
    await reader.untilSucceeded('shop.clean');
  });
});
