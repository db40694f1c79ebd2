import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { RunMessage } from '../../schemas/messages.js';
import type { Run } from '../../schemas/run.js';
import { startVoiceService, voiceAccount, voiceSecret } from '../support/aliyun-voice.js';
import { robotSecret, startRobot } from '../support/dingtalk.js';
import { routingKey, startPagerDuty } from '../support/pagerduty.js';
import { freePorts } from '../support/ports.js';
import { projectRoot } from '../support/product.js';
import { mailPassword, startMailServer } from '../support/smtp.js';
import { startTarget } from '../support/target.js';
import { readPage } from './markdown.js';
import { Reader } from './reader.js';

const [first = '', second = '', unused = ''] = (await freePorts(3)).map(String);
/** Has the Belfry and the echo service of "Getting started", which most guides use. */
const shared = new Reader({ 8080: first, 8081: second, 8099: unused });

beforeAll(() => shared.follow('docs/guides/getting-started.md', () => shared.untilSucceeded('hello')));
afterAll(() => shared.close());

/** The requests for this path that the echo service has printed. */
function echoed(path: string) {
  const lines = shared.printed.matchAll(new RegExp(`^(\\d+) POST ${path} (.*)\n`, 'gm'));
  return [...lines].map(([, port, body = '']) => ({ port, ...(JSON.parse(body) as RunMessage) }));
}

/** Waits until the job's runs, newest first, are like these. */
function untilRuns(job: string, ...runs: Partial<Run>[]) {
  return expect.poll(() => shared.runs(job)).toMatchObject(runs);
}

const succeeded = { state: 'succeeded' } as const;

const guides: Record<string, (page: string) => Promise<void>> = {
  'getting-started': async () => {
    await expect.poll(() => echoed('/hello')).toMatchObject([{ job: 'hello' }]);
  },
  'cron-job': async (page) => {
    await shared.follow(page, () => shared.untilSucceeded('billing.invoice'));
    expect(echoed('/invoice')[0]).toMatchObject({ job: 'billing.invoice', attempt: 1 });
  },
  'safe-changes': async (page) => {
    const unfinished = async () => (await shared.runs('store.report')).filter(({ finishedAt }) => !finishedAt);
    await shared.follow(page, () => expect.poll(unfinished).toEqual([]));
    expect(echoed('/report-v2')).toMatchObject([{ job: 'store.report' }]);
    expect(await shared.get('/jobs/store.report')).toMatchObject({
      version: 5,
      params: { url: expect.stringContaining('v2') },
    });
  },
  timer: async (page) => {
    await shared.follow(page, () => shared.untilSucceeded('orders.expire'));
    expect(echoed('/expire')).toMatchObject([{ key: 'order-1', input: { order: 1 } }]);
  },
  'event-job': async (page) => {
    await shared.follow(page, () => shared.untilSucceeded('points.grant'));
    expect(await shared.runs('points.grant')).toHaveLength(1);
    expect(echoed('/points')).toMatchObject([{ key: '41', input: { paymentId: 41, status: 'completed' } }]);
  },
  debezium: async (page) => {
    await shared.follow(page, () => shared.untilSucceeded('orders.fulfil'));
    expect(echoed('/fulfil')).toMatchObject([{ key: '7' }]);
    expect(await shared.runs('orders.forget')).toMatchObject([{ key: '9' }]);
  },
  canal: async (page) => {
    await shared.follow(page, () =>
      untilRuns('orders.receipt', { ...succeeded, key: '3' }, { ...succeeded, key: '1' }),
    );
    expect(echoed('/receipt').map(({ input }) => input)).toContainEqual({ id: '3', status: 'paid', note: null });
  },
  'dependent-jobs': async (page) => {
    await shared.follow(page, () => shared.untilSucceeded('export.report'));
    const parent = (job: string) => ({ job, shard: 0, state: 'succeeded', output: { ok: true }, error: null });
    expect(echoed('/report').find(({ key }) => key === 'trial-1')?.input).toEqual({
      parents: [parent('export.orders'), parent('export.refunds')],
    });
  },
  pipelines: async (page) => {
    await shared.follow(page, () => shared.untilSucceeded('night.reconcile'));
    const [{ businessDate, key } = {}, ...more] = await shared.runs('night.reconcile');
    expect([key, more]).toEqual([businessDate, []]);
    for (const path of ['load/orders', 'load/refunds', 'reconcile'])
      await expect.poll(() => echoed(`/${path}/${businessDate}`)).toMatchObject([{ businessDate }]);
  },
  'calling-an-api': async (page) => {
    const unfinished = async () => (await shared.runs('partner.refund')).filter(({ finishedAt }) => !finishedAt);
    await shared.follow(page, () => expect.poll(unfinished).toEqual([]));
    expect(echoed('/orders/A%2F17/refund')).toEqual([{ port: first, amount: 250, note: 'Refund r-1' }]);
  },
  'rate-limit': async (page) => {
    const third: Partial<Run>[] = [{ reasonCode: 'rate' }, succeeded];
    await shared.follow(page, () => untilRuns('partner.ship', third.shift() ?? {}, succeeded, succeeded));
    await expect
      .poll(() =>
        echoed('/parcels/p-.')
          .map(({ key }) => key)
          .sort(),
      )
      .toEqual(['p-1', 'p-2', 'p-3']);
  },
  tenants: async (page) => {
    const running = { reasonCode: 'handed-over' } as const;
    await shared.follow(page, () => untilRuns('shops.export', running, { reasonCode: 'concurrency' }, running));
    await expect
      .poll(() =>
        echoed('/shops/[a-z]+/export')
          .map(({ key }) => key)
          .sort(),
      )
      .toEqual(['north-1', 'south-1']);
  },
  'idle-timeout': async (page) => {
    await shared.follow(page, () => shared.untilSucceeded('sessions.close'));
    expect(echoed('/sessions/ana/close')).toHaveLength(1);
    expect(await shared.runs('carts.remind')).toMatchObject([{ key: 'e-2' }]);
  },
  alerts: (page) => shared.follow(page, () => shared.untilSucceeded('belfry.deliver.on-call')),
  deadlines: (page) => shared.follow(page, () => shared.untilSucceeded('belfry.deliver.reports')),
  'on-call': (page) => shared.follow(page, () => shared.untilSucceeded('belfry.deliver.wake-up')),
  heartbeat: async (page) => {
    const checks = await startTarget();
    await Reader.forTest({ 'https://checks.example.com': checks.url }).follow(page);
    await expect.poll(() => checks.calls).toMatchObject([{ url: '/ping/belfry' }]);
  },
  notifications: (page) => shared.follow(page, () => shared.untilSucceeded('belfry.deliver.trial')),
  digest: (page) => shared.follow(page, () => shared.untilSucceeded('belfry.deliver.news')),
  subscribers: async (page) => {
    await shared.follow(page);
    const { items } = await shared.get<{ items: { email: string; state: string }[] }>('/lists/readers/subscribers');
    expect(items.map(({ email, state }) => `${email} ${state}`).sort()).toEqual([
      'ana@example.com subscribed',
      'bo@example.com left',
    ]);
  },
  pdf: async (page) => {
    await shared.follow(page);
    const pdf = readFileSync(join(shared.folder, 'news.pdf'), 'latin1');
    expect(pdf).toMatch(/^%PDF-/);
    expect(pdf).toContain('/URI (https://ops.example/draining)');
    expect(pdf).toContain('/Outlines');
  },
  pools: async (page) => {
    await shared.follow(page);
    const ports = () => echoed('/sync').map(({ port }) => port);
    await expect.poll(() => ports().sort()).toEqual([first, second].sort());
  },
  migrating: (page) => shared.follow(page),
  'own-handler': (page) => shared.follow(page, () => shared.untilSucceeded('points.count')),
  python: (page) => {
    // In place of `pip install`, which would need the network.
    symlinkSync(`${projectRoot}sdk/python/src/belfry`, join(shared.folder, 'belfry'));
    return shared.follow(page, () => shared.untilSucceeded('sales.total'));
  },
  dingtalk: async (page) => {
    const robot = await startRobot();
    const reader = Reader.forTest({
      'https://oapi.dingtalk.com/robot/send?access_token=…': robot.url,
      'SEC…': robotSecret,
    });
    await reader.follow(page, () => reader.untilSucceeded('belfry.deliver.ops'));
    expect(robot.posted[0]).toMatchObject({ title: 'Stand-up in five minutes', body: { at: { isAtAll: true } } });
  },
  pagerduty: async (page) => {
    const { url, events } = await startPagerDuty();
    await Reader.forTest({ 'https://events.pagerduty.com/v2/enqueue': url, INTEGRATION_KEY: routingKey }).follow(page);
    expect(events).toMatchObject([{ event_action: 'trigger' }, { event_action: 'resolve' }]);
  },
  phone: async (page) => {
    const { url, calls } = await startVoiceService();
    const key = { ACCESS_KEY_ID: voiceAccount.accessKeyId, ACCESS_KEY_SECRET: voiceSecret };
    await Reader.forTest({ 'https://dyvmsapi.aliyuncs.com': url, ...key }).follow(page);
    expect(calls).toMatchObject([{ number: '13800000000', title: 'Belfry test message' }]);
  },
  mail: async (page) => {
    const inbox = await startMailServer();
    await Reader.forTest({ 'smtp://belfry@mail.example.com:587': inbox.url, PASSWORD: mailPassword }).follow(page);
    expect(inbox.mails).toMatchObject([{ recipients: ['you@example.com'] }]);
  },
};

/** These need a Kubernetes API server, or a browser. */
const followedIn = {
  'single-sign-on': 'test/browser/single-sign-on.test.ts',
  'kubernetes-jobs': 'test/kubernetes/job.test.ts',
  snapshots: 'test/kubernetes/snapshot.test.ts',
};

for (const [name, follow] of Object.entries(guides)) {
  test(`the guide ${name} does what it says`, () => follow(`docs/guides/${name}.md`));
}

test("the worker protocol's curl example does a run", async () => {
  await shared.follow('docs/reference/worker-protocol.md');
  const [run] = await shared.runs('reports.daily');
  expect(run).toMatchObject({ ...succeeded, worker: 'shell-1', attempt: 1 });
  expect(await shared.get(`/runs/${run?.id}/logs`)).toMatchObject({ items: [{ text: 'Working' }] });
});

test('the Java in the docs is code that other tests compile and run', () => {
  const read = (path: string) => readFileSync(projectRoot + path, 'utf8').replace(/^ +/gm, '');
  const compiled =
    read('examples/spring-boot/src/main/java/com/example/shop/Orders.java') +
    read('sdk/java/spring-boot-starter/src/test/java/dev/belfry/spring/DocsTest.java');
  const pages = ['guides/java', 'guides/migrating', 'reference/java'].map((page) => read(`docs/${page}.md`));
  const blocks = [...pages.join('').matchAll(/^```java\n(.*?)^```/gms)].map(([, code = '']) => code);
  const ours = blocks.filter((code) => !/^@(Scheduled|XxlJob)/.test(code));
  expect(ours.length).toBeGreaterThan(5);
  expect(ours.filter((code) => !compiled.includes(code))).toEqual([]);
});

test('every guide is followed by a test', () => {
  const followed = [...Object.keys({ ...guides, ...followedIn }), 'java'].map((name) => `${name}.md`);
  expect(readdirSync(`${projectRoot}docs/guides`).sort()).toEqual(followed.sort());
  for (const [name, file] of Object.entries(followedIn)) {
    expect(readFileSync(projectRoot + file, 'utf8')).toContain(`.follow('docs/guides/${name}.md'`);
  }
});

test("the README's example does what it says, and the Chinese README has the same one", async () => {
  expect(readPage('README.zh-CN.md').examples).toEqual(readPage('README.md').examples);
  const { scripts } = JSON.parse(readFileSync(`${projectRoot}package.json`, 'utf8'));
  const reader = Reader.forTest();
  // What `npm start` runs once it has built.
  await reader.start(scripts.start.replace(/^.* dist\/cli\/main\.js/, 'belfry'));
  await reader.follow('README.md', () => reader.untilSucceeded('orders.close'));
});
