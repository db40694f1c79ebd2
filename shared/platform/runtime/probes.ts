import type { FastifyInstance } from 'fastify';
import { collectDefaultMetrics } from 'prom-client';
import { checkDependencies } from './dependencies.js';
import { clockOffset } from './prepare-store.js';
import type { Runtime } from './runtime.js';

export type Phase = 'starting' | 'running' | 'stopping';

function watchProcess(runtime: Runtime, services: string[]): void {
  const { metrics, store } = runtime;
  collectDefaultMetrics({ register: metrics.registry });
  metrics.watch({ belfry_service_up: { help: '1 for each service of this process.', label: 'service' } }, async () => ({
    belfry_service_up: services.map((service): [string, number] => [service, 1]),
  }));
  metrics.watch(
    { belfry_dependency_up: { help: 'Whether this process reaches it.', label: 'dependency' } },
    async () => ({
      belfry_dependency_up: Object.entries(await checkDependencies(runtime)).map(([name, answer]): [string, number] => [
        name,
        Number(answer === 'ok'),
      ]),
    }),
  );
  metrics.watch(
    { belfry_clock_offset_seconds: { help: "How far this clock is ahead of the database's." } },
    async () => ({
      belfry_clock_offset_seconds: (await clockOffset(store)) / 1000,
    }),
  );
}

/** The routes that every service answers, without a token. */
export function registerProbes(
  server: FastifyInstance,
  runtime: Runtime,
  services: string[],
  phaseNow: () => Phase,
): void {
  const { metrics } = runtime;
  watchProcess(runtime, services);
  let checking: Promise<Record<string, string>> | undefined;

  server.get('/healthz', async () => ({ ok: true }));
  server.get('/readyz', async (request, reply) => {
    // Shared, so that anonymous callers cannot multiply the load on a dependency.
    checking ??= checkDependencies(runtime).finally(() => {
      checking = undefined;
    });
    const dependencies = await checking;
    const phase = phaseNow();
    const isStoreEnough = (request.query as { only?: unknown }).only === 'store';
    const answers = isStoreEnough ? [dependencies.store] : Object.values(dependencies);
    const ok = phase === 'running' && answers.every((answer) => answer === 'ok');
    return reply.code(ok ? 200 : 503).send({ ok, phase, ...dependencies });
  });
  server.get('/metrics', async (_request, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.scrape()),
  );
}
