import { z } from 'zod';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { readMembers } from '../pools/members.js';
import type { Follower, Poll, PollResult } from '../remote-tasks/follower.js';
import type { CallExecutor } from './executor.js';
import { logIdOf } from './protocol.js';

const logSchema = z.object({
  toLineNum: z.int().default(0),
  isCut: z.boolean().default(false),
  logContent: z.string(),
});
/** How long a callback may be kept out by an outage of the API. */
const longestOutage = 600_000;

/** Returns whether there may be more, since pyxxl gives a log in pages. */
async function copyLog(call: CallExecutor, { task, state, log }: Poll): Promise<boolean> {
  if (log.isFull || state.isLogCut) return false;
  const fromLineNum = (state.line ?? 0) + 1;
  // Versions spell the time in two ways.
  const question = { logId: logIdOf(task), logDateTim: task.createdAt, logDateTime: task.createdAt, fromLineNum };
  const page = logSchema.safeParse((await call(task.place, 'log', question)).payload).data;
  // With no new line, or no file yet, the text is not the run's.
  if (!page || (!page.isCut && page.toLineNum < fromLineNum)) return false;
  Object.assign(state, { line: page.toLineNum, isLogCut: Number(page.isCut) });
  for (const line of page.logContent.split(/\r?\n|<br\/?>/)) if (line.trim()) log.log(line);
  if (page.isCut) log.log(`The rest is too long to copy. It is in the log ${question.logId} on ${task.place}.`, 'warn');
  return page.logContent.trim() !== '';
}

/** Whether the executor's calls have been getting through since it was last seen at work. */
async function isReachingApi({ store }: Pick<Runtime, 'store'>, { task, params, state, now }: Poll): Promise<boolean> {
  const [app, busyAt] = [String(params.app), state.busyAt ?? task.createdAt];
  const member = (await readMembers(store, [app])).get(app)?.find(({ url }) => url === task.place);
  return member?.source !== 'xxl-job' || Number(member.seenAt) >= busyAt || now - busyAt > longestOutage;
}

/**
 * A restart loses an executor's work, and nothing in its heartbeat shows it. So a run counts as lost once its executor
 * has been idle or unreachable for longer than a callback takes, which is tried every 30 s.
 */
async function watch(
  runtime: Pick<Runtime, 'store' | 'settings'>,
  call: CallExecutor,
  poll: Poll,
): Promise<PollResult> {
  const { task, state, now } = poll;
  const answer = await call(task.place, 'idleBeat', { jobId: task.slot }).catch(() => undefined);
  if (answer && !answer.isYes) Object.assign(state, { busyAt: now, quietSince: undefined });
  else if (!answer || (await isReachingApi(runtime, poll))) state.quietSince ??= now;
  if (answer) await copyLog(call, poll).catch(() => {});
  if (state.isLost || now - (state.quietSince ?? now) <= 1.5 * runtime.settings.lease) return { isOver: false };
  state.isLost = 1;
  const error = `${task.place} ${answer ? 'no longer has the run' : 'does not answer'}, and sent no callback`;
  return { outcome: { kind: 'unknown', error }, isOver: false };
}

export function xxlJobFollower(runtime: Pick<Runtime, 'store' | 'settings'>, call: CallExecutor): Follower {
  return async (poll) => {
    const { task, state, log, mustStop, isOpen, now } = poll;
    if (!mustStop && !task.hasReported) {
      // It is kept for a while, for a late callback.
      if (state.isLost && now - (state.quietSince ?? now) > longestOutage) return { isOver: true };
      return watch(runtime, call, poll);
    }
    if (mustStop && !state.isKilled) {
      const { isYes, message } = await call(task.place, 'kill', { jobId: task.slot });
      if (!isYes) throw new Error(message);
      log.log(`${task.place} was told to stop it.`, 'warn');
      state.isKilled = 1;
      // The handler's last lines are still to come.
      return { isOver: false };
    }
    // It may have ended in time while Belfry was down, and its callback be still to come.
    const awaitsCallback = isOpen && !task.hasReported && now - (task.closingSince ?? now) <= longestOutage;
    return { isOver: !(await copyLog(call, poll)) && !awaitsCallback };
  };
}
