import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../schemas/errors.js';
import { toMillis } from '../../../schemas/time.js';
import type { RunContext } from '../../core/handlers/handler.js';
import { attemptOf } from '../../core/worker/attempt.js';
import { OutboundError } from '../../platform/outbound/outbound-error.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { RemoteTask } from '../remote-tasks/remote-task.js';
import { stopEarlierTasks } from '../remote-tasks/stop-earlier.js';
import { type CallResult, MemberPicker } from './member-picker.js';
import { poolOf, readMembers, whyNoMember } from './members.js';
import type { RouteRequest } from './routing.js';

/** What came of a request that reached its member. */
interface Sent<Answer> extends Pick<CallResult, 'cause' | 'isUnderWay'> {
  answer: Answer;
}

/** Rejects with an `OutboundError` only if the member saw no request. */
type Send<Answer> = (task: RemoteTask) => Promise<Sent<Answer>>;

export type Dispatch = <Answer>(run: RunContext, wanted: RouteRequest, send: Send<Answer>) => Promise<Answer>;

/** The error, if the request may have arrived. Such a one is never sent elsewhere. */
export function ifSent(error: OutboundError): OutboundError {
  if (error.stage === 'sent') return error;
  throw error;
}

/** Sends a run to a member of its job's pool, and on to the next for as long as none can be reached. */
export function dispatcher({ store, settings: { lease } }: Pick<Runtime, 'store' | 'settings'>): Dispatch {
  const picker = new MemberPicker(store);
  return async (run, wanted, send) => {
    const { claim, secrets } = attemptOf(run);
    const pool = poolOf(claim.settings);
    await stopEarlierTasks(store, run);
    // After an outage of Belfry's own, every member is silent until its next heartbeat.
    const waitUntil = performance.now() + Math.min(1.5 * lease, toMillis(claim.settings.timeout) / 2);
    const faults = new Map<string, string>();
    for (;;) {
      const mayWait = faults.size === 0 && performance.now() < waitUntil;
      const task = await picker.assign({ ...wanted, claim, tried: [...faults.keys()], mayWait });
      if (task === 'wait') {
        await sleep(1000, undefined, { signal: run.signal });
        continue;
      }
      if (task === 'none') {
        const causes = [...faults].map(([url, cause]) => `${url}: ${cause}`).join('; ');
        if (causes) throw new Error(`No member of the pool "${pool}" could be reached (${causes})`);
        throw new Error(whyNoMember(pool, (await readMembers(store, [pool])).get(pool) ?? [], claim.settings.handler));
      }
      run.log(`It goes to ${task.place}`);
      // A cancel or a shutdown says nothing of its member.
      const note = (cause: string | null, isUnderWay: boolean): Promise<void> =>
        picker.note({
          pool,
          task,
          isUnderWay,
          cause: run.signal.aborted && !attemptOf(run).hasTimedOut ? undefined : cause && secrets.redact(cause),
        });
      try {
        const { answer, cause, isUnderWay } = await send(task);
        await note(cause ?? null, isUnderWay);
        return answer;
      } catch (error) {
        await note(messageOf(error), false);
        if (!(error instanceof OutboundError) || run.signal.aborted) throw error;
        run.log(`${task.place} could not be reached: ${error.message}`, 'warn');
        faults.set(task.place, error.message);
      }
    }
  };
}
