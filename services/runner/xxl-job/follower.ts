import { z } from 'zod';
import { logIdOf } from '../../../shared/errands/xxl-job.js';
import { readMembers } from '../../../shared/pools/members.js';
import type { Runtime } from '../../../shared/runtime/runtime.js';
import type { Finding, Follower, Look } from '../errands/follower.js';
import type { CallExecutor } from './executor.js';

const logSchema = z.object({
  toLineNum: z.int().default(0),
  isCut: z.boolean().default(false),
  logContent: z.string(),
});
/** How long a callback may be kept out by an outage of the API. */
const longestOutage = 600_000;

/** Answers whether there may be more, since pyxxl gives a log in pages. */
async function copyLog(call: CallExecutor, { errand, memo, journal }: Look): Promise<boolean> {
  if (journal.isFull || memo.isLogCut) return false;
  const fromLineNum = (memo.line ?? 0) + 1;
  // Versions spell the time in two ways.
  const question = { logId: logIdOf(errand), logDateTim: errand.createdAt, logDateTime: errand.createdAt, fromLineNum };
  const page = logSchema.safeParse((await call(errand.place, 'log', question)).payload).data;
  // With no new line, or no file yet, the text is not the run's.
  if (!page || (!page.isCut && page.toLineNum < fromLineNum)) return false;
  Object.assign(memo, { line: page.toLineNum, isLogCut: Number(page.isCut) });
  for (const line of page.logContent.split(/\r?\n|<br\/?>/)) if (line.trim()) journal.log(line);
  if (page.isCut)
    journal.log(`The rest is too long to copy. It is in the log ${question.logId} on ${errand.place}.`, 'warn');
  return page.logContent.trim() !== '';
}

/** Whether the executor's calls have been getting through since it was last seen at work. */
async function isHeard({ store }: Pick<Runtime, 'store'>, { errand, params, memo, now }: Look): Promise<boolean> {
  const [app, busyAt] = [String(params.app), memo.busyAt ?? errand.createdAt];
  const member = (await readMembers(store, [app])).get(app)?.find(({ url }) => url === errand.place);
  return member?.source !== 'xxl-job' || Number(member.seenAt) >= busyAt || now - busyAt > longestOutage;
}

/**
 * A restart loses an executor's work, and nothing in its heartbeat shows it. So a run counts as lost once its executor
 * has been idle or away for longer than a callback takes, which is tried every 30 s.
 */
async function watch(runtime: Pick<Runtime, 'store' | 'settings'>, call: CallExecutor, look: Look): Promise<Finding> {
  const { errand, memo, now } = look;
  const answer = await call(errand.place, 'idleBeat', { jobId: errand.slot }).catch(() => undefined);
  if (answer && !answer.isYes) Object.assign(memo, { busyAt: now, quietSince: undefined });
  else if (!answer || (await isHeard(runtime, look))) memo.quietSince ??= now;
  if (answer) await copyLog(call, look).catch(() => {});
  if (memo.isLost || now - (memo.quietSince ?? now) <= 1.5 * runtime.settings.lease) return { isOver: false };
  memo.isLost = 1;
  const error = `${errand.place} ${answer ? 'no longer has the run' : 'does not answer'}, and sent no callback`;
  return { outcome: { kind: 'unknown', error }, isOver: false };
}

export function xxlJobFollower(runtime: Pick<Runtime, 'store' | 'settings'>, call: CallExecutor): Follower {
  return async (look) => {
    const { errand, memo, journal, mustStop, isOpen, now } = look;
    if (!mustStop && !errand.hasReported) {
      // It is kept for a while, for a late callback.
      if (memo.isLost && now - (memo.quietSince ?? now) > longestOutage) return { isOver: true };
      return watch(runtime, call, look);
    }
    if (mustStop && !memo.isKilled) {
      const { isYes, message } = await call(errand.place, 'kill', { jobId: errand.slot });
      if (!isYes) throw new Error(message);
      journal.log(`${errand.place} was told to stop it.`, 'warn');
      memo.isKilled = 1;
      // The handler's last lines are still to come.
      return { isOver: false };
    }
    // It may have ended in time while Belfry was away, and its callback be still to come.
    const awaitsCallback = isOpen && !errand.hasReported && now - (errand.closingSince ?? now) <= longestOutage;
    return { isOver: !(await copyLog(call, look)) && !awaitsCallback };
  };
}
