import { xxlJobParamsSchema } from '../../../schemas/handlers.js';
import { asText } from '../../../schemas/json.js';
import { longestDuration, toMillis } from '../../../schemas/time.js';
import type { Errand } from '../../../shared/errands/errands.js';
import { logIdOf } from '../../../shared/errands/xxl-job.js';
import { OutboundError } from '../../../shared/outbound/outbound-error.js';
import { attemptOf } from '../../../shared/worker/attempt.js';
import { type Handler, HandOver, type RunContext } from '../../../shared/worker/handler.js';
import { readParams } from '../../../shared/worker/params.js';
import { type Dispatch, ifSent } from '../pools/dispatch.js';
import type { CallExecutor } from './executor.js';

function order(run: RunContext, errand: Errand, handler: string, argument: string): object {
  const timeout = toMillis(attemptOf(run).claim.settings.timeout);
  return {
    jobId: errand.slot,
    executorHandler: handler,
    // As in XXL-JOB, a child keeps its own argument.
    executorParams: run.input === null || run.source === 'after' ? argument : asText(run.input),
    // The job id is this errand's alone, so it can only wait for a thread that is just ending.
    executorBlockStrategy: 'SERIAL_EXECUTION',
    // With a timeout, an executor runs the handler on a second thread.
    executorTimeout: timeout === toMillis(longestDuration) ? 0 : Math.ceil(timeout / 1000),
    logId: logIdOf(errand),
    logDateTime: errand.createdAt,
    glueType: 'BEAN',
    glueSource: '',
    glueUpdatetime: 0,
    broadcastIndex: run.shard,
    broadcastTotal: run.shards,
  };
}

/** Hands a run to an executor. Its callback ends the run, and the follower sees to the rest. */
export function xxlJobHandler(call: CallExecutor, dispatch: Dispatch): Handler {
  return async (run) => {
    const { handler, argument = '', routing = 'round-robin' } = readParams(xxlJobParamsSchema, run.params);
    const hashKey = run.shard > 0 ? `${run.job}/${run.shard}` : run.job;
    const refusal = await dispatch(run, { routing, hashKey }, async (errand) => {
      run.signal.throwIfAborted();
      const answer = await call(errand.place, 'run', order(run, errand, handler, argument)).catch(ifSent);
      if (answer instanceof OutboundError) {
        run.log(
          `${errand.place} did not answer (${answer.message}). It may have begun, so its callback is awaited.`,
          'warn',
        );
        return { answer: undefined, cause: answer.message, isUnderWay: true };
      }
      // A refusal is mostly about the job, and is not held against the member.
      return {
        answer: answer.isYes ? undefined : `${errand.place} refused it: ${answer.message}`,
        cause: null,
        isUnderWay: answer.isYes,
      };
    });
    if (refusal) throw new Error(refusal);
    return new HandOver();
  };
}
