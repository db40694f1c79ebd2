import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { freshEnvironment } from '../support/environment.js';
import { Product, projectRoot } from '../support/product.js';
import { startTarget } from '../support/target.js';
import { runTo, startServer, withHandlers } from './server.js';

async function scrape({ url }: Product): Promise<Record<string, number>> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).matchAll(/^(\w\S*) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
}

test('the metrics tell what happened, name no job, and include each one that the rules, the dashboard and the docs name', async () => {
  const { server } = await startServer();
  const broken = await startTarget((_call, response) => response.writeHead(503).end());
  await server.call('POST', '/apply', {
    channels: [{ name: 'ops', type: 'webhook', url: broken.url, breaker: { failures: 1 } }],
    jobs: [
      { key: 'acme.good', handler: 'echo' },
      { key: 'acme.bad', handler: 'stumble', retry: { delays: [] } },
      { key: 'acme.waiting', handler: 'nobody', queue: 'heavy' },
    ],
  });
  await Promise.all([
    runTo(server, 'succeeded', 'acme.good'),
    runTo(server, 'failed', 'acme.bad'),
    runTo(server, 'queued', 'acme.waiting'),
  ]);
  await server.request('POST', '/jobs/acme.missing/stop');
  await server.call('POST', '/channels/ops/test');
  await expect
    .poll(() => scrape(server))
    .toMatchObject({
      'belfry_runs_total{outcome="succeeded",cause="none"}': 1,
      'belfry_run_lag_seconds_count{queue="default"}': 2,
      'belfry_run_duration_seconds_count{queue="default",outcome="failed"}': 1,
      'belfry_queue_depth{queue="heavy"}': 1,
      'belfry_queue_depth{queue="default"}': 0,
      'belfry_worker_slots{queue="default"}': 100,
      'belfry_worker_busy_slots{queue="default"}': 0,
      'belfry_commands_total{result="not-found"}': 1,
      'belfry_consumer_lag_messages{kind="commands"}': 0,
      'belfry_breaker_open{channel="ops"}': 1,
      'belfry_service_up{service="scheduler"}': 1,
    });
  for (const command of [{ type: 'add' }, { type: 'run' }]) {
    const each = (_: unknown, at: number) => ({
      ...command,
      job: `acme.${at}`,
      data: command.type === 'add' ? { handler: 'echo', queue: `q${at}` } : {},
    });
    await server.call('POST', '/commands', Array.from({ length: 30 }, each));
  }
  await expect.poll(() => scrape(server)).toMatchObject({ 'belfry_queue_depth{queue="(others)"}': 11 });
  const series = Object.keys(await scrape(server));
  expect(series.join()).not.toContain('acme');

  const exported = new Set(series.map((each) => each.replace(/\{.*/, '')));
  const labels = new Set(['instance', ...series.flatMap((each) => each.match(/\w+(?==")/g) ?? [])]);
  const namedIn = (file: string) => readFileSync(projectRoot + file, 'utf8');
  const metricName = /\b(?:belfry|process|nodejs)_\w+/g;
  for (const text of ['monitoring/alerts.yaml', 'monitoring/dashboard.json'].map(namedIn)) {
    const names = text.match(metricName) ?? [];
    expect([names.length > 10, names.filter((name) => !exported.has(name))]).toEqual([true, []]);
    const used = [...text.matchAll(/ by \(([\w, ]+)\)|(\w+)=~?\\?"|\$labels\.(\w+)/g)].flatMap(([, ...found]) =>
      found.join('').split(', '),
    );
    expect(used.filter((label) => !labels.has(label))).toEqual([]);
  }
  const families = [...exported]
    .filter((name) => name.startsWith('belfry_'))
    .map((name) => name.replace(/_(?:bucket|sum|count)$/, ''));
  expect(new Set(namedIn('docs/operations/monitoring.md').match(/\bbelfry_\w+/g))).toEqual(new Set(families));
});

test("a traceparent on a command or an event reaches the handler's call, the runs that follow, and the log", async () => {
  const server = await Product.start(await freshEnvironment({ BELFRY_LOG_LEVEL: 'info' }), ...withHandlers);
  const { url, calls } = await startTarget();
  const http = { handler: 'http', params: { url } };
  await server.call('POST', '/apply', {
    jobs: [
      { key: 'first', ...http },
      { key: 'second', ...http, trigger: { after: { jobs: ['first'] } } },
      { key: 'heard', ...http, trigger: { event: { topic: 'orders', key: 'data.id' } } },
      { key: 'fails', handler: 'stumble', retry: { delays: [] } },
    ],
  });
  const trace = (digit: number) => `00-${String(digit).repeat(32)}-${String(digit).repeat(16)}-01`;
  await server.request('POST', '/jobs/first/run', { key: 'header' }, { traceparent: trace(1) });
  await server.call('POST', '/commands', [
    { type: 'timer', job: 'heard', traceparent: trace(2), data: { key: 'field', in: '10ms' } },
  ]);
  await server.request('POST', '/events/orders', { id: 'event' }, { traceparent: trace(3) });
  await server.request('POST', '/events/orders', { id: 'broken' }, { traceparent: trace(0) });
  await expect
    .poll(() =>
      Object.fromEntries(calls.map(({ run, headers }) => [`${run.job} ${run.key}`, headers.traceparent ?? null])),
    )
    .toEqual({
      'first header': trace(1),
      'second header': trace(1),
      'heard field': trace(2),
      'heard event': trace(3),
      'heard broken': null,
    });

  const hook = await startTarget();
  await server.call('PUT', '/channels/hook', { type: 'webhook', url: hook.url });
  await server.call('PUT', '/jobs/tells', { handler: 'notify', params: { channel: 'hook', text: 'Hello' } });
  await server.request('POST', '/jobs/tells/run', {}, { traceparent: trace(5) });
  await expect.poll(() => hook.calls.map(({ headers }) => headers.traceparent)).toEqual([trace(5)]);

  const { body } = await server.request('POST', '/jobs/fails/run', {}, { traceparent: trace(4) });
  const logged = () =>
    server.output
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  await expect
    .poll(logged)
    .toContainEqual(expect.objectContaining({ job: 'fails', runId: Number(body.id), traceparent: trace(4) }));
});
