import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Refusal } from '../../schemas/errors.js';
import { choice, parse } from '../../schemas/fields.js';
import { parseJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import { memberUrl, poolName } from '../../schemas/pool.js';
import { Secrets } from '../../shared/base/secrets.js';
import { type AttemptReport, applyReports } from '../../shared/core/runs/attempt-report.js';
import type { Outcome } from '../../shared/core/runs/finish.js';
import { inUnitOfWork } from '../../shared/core/runs/settle.js';
import { outcomeOfReturn } from '../../shared/core/worker/outcome.js';
import { register, withdraw } from '../../shared/features/pools/pools.js';
import { type RemoteTask, remoteTasksTable } from '../../shared/features/remote-tasks/remote-task.js';
import { lockByLogIds, tokenHeader } from '../../shared/features/xxl-job/protocol.js';
import type { Runtime } from '../../shared/platform/runtime/runtime.js';
import { isolatingFaults } from '../../shared/platform/store/isolate.js';
import { chunks } from '../../shared/platform/store/sql.js';
import { isSameSecret } from './access/authenticator.js';
import { clientAddress } from './access/client-address.js';
import { Throttle } from './access/throttle.js';
import { ProblemError } from './problem.js';
import { readBody } from './request.js';

/** Executors are given either as the admin's address. */
const bases = ['/api', '/xxl-job-admin/api'];
const [success, failure, timedOut] = [200, 500, 502];
const longestMessage = 15_000;

// Other members are let through, since each version adds some.
const registrySchema = z.object({
  registryGroup: choice(['EXECUTOR']),
  registryKey: poolName,
  registryValue: memberUrl,
});
const callbackSchema = z.object({ logId: z.int(), handleCode: z.int(), handleMsg: z.string().nullish() });
type Callback = z.infer<typeof callbackSchema>;

function outcomeOf({ settings }: Runtime, task: RemoteTask, { handleCode, handleMsg }: Callback, now: number): Outcome {
  const secrets = new Secrets(settings.secrets);
  secrets.mask(settings.xxlJobToken ?? '');
  const given = handleMsg?.trim().toWellFormed() ?? '';
  let message = 'Its message is not kept, since the API lacks a secret of the job, and so could not mask it';
  let loss: string | undefined = 'output was not kept, since the API lacks a secret of the job';
  try {
    secrets.fill(parseJson(task.params) as Record<string, unknown>);
    message = secrets.redact(given).slice(0, longestMessage).toWellFormed();
    loss = given.length > longestMessage ? `output was cut after ${longestMessage} characters` : undefined;
  } catch {
    // The run's log has it, masked by a runner.
  }
  if (handleCode === success) {
    if (given && loss) return { kind: 'succeeded', output: JSON.stringify(message), outputFault: loss };
    return outcomeOfReturn(given || null, [], secrets);
  }
  // Java wraps what a handler throws.
  const gist = message.match(/(?<=^Caused by: ).*/gm)?.at(-1) ?? message.split(/\r?\n/)[0];
  // The failure may be no more than the answer to Belfry's kill.
  const when = now > task.deadline ? ' after the timeout' : '';
  const cause = handleCode === timedOut ? 'The executor timed it out' : `The executor reported a failure${when}`;
  return {
    kind: 'failed',
    error: gist ? `${cause}: ${gist}` : cause,
    stack: gist === message ? undefined : message,
  };
}

/** An executor repeats a batch until it is answered with success, so what is unknown or unreadable is passed over. */
async function takeCallbacks(runtime: Runtime, body: unknown): Promise<void> {
  const callbacks = parse(z.array(z.unknown()), body).flatMap((item) => callbackSchema.safeParse(item).data ?? []);
  const store = (batch: Callback[]): Promise<never[]> =>
    inUnitOfWork(runtime, async (unit) => {
      const tasks = await lockByLogIds(
        unit.transaction,
        batch.map(({ logId }) => logId),
      );
      const reports: AttemptReport[] = [];
      for (const callback of batch) {
        const task = tasks.get(callback.logId);
        if (!task || task.hasReported) continue;
        Object.assign(task, { hasReported: true, followAt: unit.now });
        const { runId, job, attempt } = task;
        reports.push({ runId, job, attempt, outcome: outcomeOf(runtime, task, callback, unit.now) });
      }
      await remoteTasksTable.update(
        unit.transaction,
        [...tasks.values()].map(({ id, hasReported, followAt }) => ({ id, hasReported, followAt })),
      );
      await applyReports(unit, reports);
      return [];
    });
  // The run of a callback that is passed over ends as lost, with an unknown outcome.
  const passOver = async ({ logId }: Callback, fault: unknown): Promise<never[]> => {
    runtime.log.error({ err: fault, logId }, 'A callback could not be stored');
    return [];
  };
  for (const batch of chunks(callbacks)) await isolatingFaults(batch, store, passOver);
}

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
