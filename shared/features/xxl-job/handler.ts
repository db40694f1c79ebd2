import { asText } from '../../../schemas/json.js';
import { longestDuration, toMillis } from '../../../schemas/time.js';
import { type Handler, HandOver, type RunContext } from '../../core/handlers/handler.js';
import { readParams } from '../../core/handlers/params.js';
import { attemptOf } from '../../core/worker/attempt.js';
import { OutboundClient } from '../../platform/outbound/client.js';
import { createDial } from '../../platform/outbound/dial.js';
import { OutboundError } from '../../platform/outbound/outbound-error.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { type Dispatch, dispatcher, ifSent } from '../pools/dispatch.js';
import type { RemoteHandler } from '../remote-tasks/follower.js';
import type { RemoteTask } from '../remote-tasks/remote-task.js';
import type { CallExecutor } from './executor.js';
import { callingWith } from './executor.js';
import { xxlJobFollower } from './follower.js';
import { xxlJobParamsSchema } from './params.js';
import { logIdOf } from './protocol.js';

function runRequest(run: RunContext, task: RemoteTask, handler: string, argument: string): object {
  const timeout = toMillis(attemptOf(run).claim.settings.timeout);
  return {
    jobId: task.slot,
    executorHandler: handler,
    // As in XXL-JOB, a child keeps its own argument.
    executorParams: run.input === null || run.source === 'after' ? argument : asText(run.input),
    // The job id is this task's alone, so it can only wait for a thread that is just ending.
    executorBlockStrategy: 'SERIAL_EXECUTION',
    // With a timeout, an executor runs the handler on a second thread.
    executorTimeout: timeout === toMillis(longestDuration) ? 0 : Math.ceil(timeout / 1000),
    logId: logIdOf(task),
    logDateTime: task.createdAt,
    glueType: 'BEAN',
    glueSource: '',
    glueUpdatetime: 0,
    broadcastIndex: run.shard,
    broadcastTotal: run.shards,
  };
}

/** Hands a run to an executor. Its callback ends the run, and the follower sees to the rest. */
function xxlJobHandler(call: CallExecutor, dispatch: Dispatch): Handler {
  return async (run) => {
    const { handler, argument = '', routing = 'round-robin' } = readParams(xxlJobParamsSchema, run.params);
    const hashKey = run.shard > 0 ? `${run.job}/${run.shard}` : run.job;
    const refusal = await dispatch(run, { routing, hashKey }, async (task) => {
      run.signal.throwIfAborted();
      const answer = await call(task.place, 'run', runRequest(run, task, handler, argument)).catch(ifSent);
      if (answer instanceof OutboundError) {
        run.log(
          `${task.place} did not answer (${answer.message}). It may have started, so Belfry waits for its callback.`,
          'warn',
        );
        return { answer: undefined, cause: answer.message, isUnderWay: true };
      }
      // A refusal is mostly about the job, and is not held against the member.
      return {
        answer: answer.isYes ? undefined : `${task.place} refused it: ${answer.message}`,
        cause: null,
        isUnderWay: answer.isYes,
      };
    });
    if (refusal) throw new Error(refusal);
    return new HandOver();
  };
}

export function createHandler(runtime: Runtime): RemoteHandler | undefined {
  const { xxlJobToken } = runtime.settings;
  if (!xxlJobToken) return undefined;
  const call = callingWith(new OutboundClient(createDial(runtime.settings.outbound)), xxlJobToken);
  return { run: xxlJobHandler(call, dispatcher(runtime)), followers: { 'xxl-job': xxlJobFollower(runtime, call) } };
}
