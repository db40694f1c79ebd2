import type { FastifyInstance } from 'fastify';
import { collectDefaultMetrics } from 'prom-client';
import type { Runtime } from '../runtime/runtime.js';
import { checkDependencies } from './dependencies.js';

export type Phase = 'starting' | 'running' | 'stopping';

/** The routes that every service answers, without a token. */
export function registerProbes(server: FastifyInstance, runtime: Runtime, phaseNow: () => Phase): void {
  const { registry } = runtime.metrics;
  collectDefaultMetrics({ register: registry });
  let checking: Promise<Record<string, string>> | undefined;

  server.get('/healthz', async () => ({ ok: true }));
  server.get('/readyz', async (_request, reply) => {
    // Shared, so that anonymous callers cannot multiply the load on a dependency.
    checking ??= checkDependencies(runtime).finally(() => {
      checking = undefined;
    });
    const dependencies = await checking;
    const phase = phaseNow();
    const ok = phase === 'running' && Object.values(dependencies).every((answer) => answer === 'ok');
    return reply.code(ok ? 200 : 503).send({ ok, phase, ...dependencies });
  });
  server.get('/metrics', async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()));
}
