import { z } from 'zod';
import { parse } from '../../../schemas/fields.js';
import { parseJson } from '../../../schemas/json.js';
import { Secrets } from '../../base/secrets.js';
import type { AttemptReport } from '../../core/runs/attempt-report.js';
import { applyReports } from '../../core/runs/attempt-report.js';
import type { Outcome } from '../../core/runs/finish.js';
import { inUnitOfWork } from '../../core/runs/settle.js';
import { outcomeOfReturn } from '../../core/worker/outcome.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { isolatingFaults } from '../../platform/store/isolate.js';
import { chunks } from '../../platform/store/sql.js';
import type { RemoteTask } from '../remote-tasks/remote-task.js';
import { remoteTasksTable } from '../remote-tasks/remote-task.js';
import { lockByLogIds } from './protocol.js';

const [success, timedOut] = [200, 502];
const longestMessage = 15_000;

// Other members are let through, since each version adds some.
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
export async function takeCallbacks(runtime: Runtime, body: unknown): Promise<void> {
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
