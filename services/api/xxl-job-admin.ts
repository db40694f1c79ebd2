import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Refusal } from '../../schemas/errors.js';
import { choice, parse } from '../../schemas/fields.js';
import { limits } from '../../schemas/limits.js';
import { memberUrl, poolName } from '../../schemas/pool.js';
import { register, withdraw } from '../../shared/features/pools/pools.js';
import { takeCallbacks } from '../../shared/features/xxl-job/callbacks.js';
import { tokenHeader } from '../../shared/features/xxl-job/protocol.js';
import type { Runtime } from '../../shared/platform/runtime/runtime.js';
import { isSameSecret } from './access/authenticator.js';
import { clientAddress } from './access/client-address.js';
import { Throttle } from './access/throttle.js';
import { ProblemError } from './problem.js';
import { readBody } from './request.js';

/** Executors are given either as the admin's address. */
const bases = ['/api', '/xxl-job-admin/api'];
const [success, failure] = [200, 500];

// Other members are let through, since each version adds some.
const registrySchema = z.object({
  registryGroup: choice(['EXECUTOR']),
  registryKey: poolName,
  registryValue: memberUrl,
});

const actions: Record<string, (runtime: Runtime, body: unknown) => Promise<unknown>> = {
  registry: ({ store }, body) => {
    const { registryKey: app, registryValue: url } = parse(registrySchema, body);
    return store.transaction((transaction) => register(transaction, app, 'xxl-job', { url }));
  },
  registryRemove: ({ store }, body) => {
    const { registryKey: app, registryValue: url } = parse(registrySchema, body);
    return withdraw(store, app, 'xxl-job', url);
  },
  callback: takeCallbacks,
};

/** The routes that executors call on their admin. As there, a refusal is a code in the body of an HTTP 200. */
export function registerXxlJobAdmin(server: FastifyInstance, runtime: Runtime, isReady: () => boolean): void {
  const { xxlJobToken } = runtime.settings;
  if (!xxlJobToken) return;
  const logged = new Throttle();
  const refuse = (request: FastifyRequest, msg: string): object => {
    const address = clientAddress(request);
    if (logged.count(address, msg)) runtime.log.warn({ address, cause: msg }, 'An XXL-JOB executor was refused');
    return { code: failure, msg };
  };
  for (const [name, act] of Object.entries(actions)) {
    for (const base of bases) {
      server.route({
        method: 'POST',
        url: `${base}/${name}`,
        bodyLimit: limits.batchBytes,
        // Before the body is read.
        onRequest: async (request, reply) => {
          if (!isSameSecret(String(request.headers[tokenHeader] ?? ''), xxlJobToken)) {
            return reply.send(
              refuse(request, 'The access token is wrong. It must be the value of BELFRY_XXL_JOB_TOKEN'),
            );
          }
          if (!isReady()) throw new ProblemError('unavailable', 'Belfry is starting; see /readyz');
        },
        handler: async (request) => {
          try {
            await act(runtime, readBody(request, true));
            return { code: success };
          } catch (error) {
            if (error instanceof Refusal) return refuse(request, error.message);
            throw error;
          }
        },
      });
    }
  }
}
