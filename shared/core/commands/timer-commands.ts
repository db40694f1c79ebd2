import { stringifyJson } from '../../../schemas/json.js';
import { toMillis } from '../../../schemas/time.js';
import { because } from '../reasons.js';
import { cancelIfLeftOver, cancelKey } from '../runs/cancel.js';
import { lanes } from '../runs/queue/lanes.js';
import { type CommandHandler, runResult, signedBy } from './context.js';

export const timer: CommandHandler<'timer'> = async ({ job: key, data }, { unit, sentAt, request }) => {
  const job = unit.jobs.require(key);
  const at = data.at ? Date.parse(data.at) : sentAt + toMillis(data.in ?? '0s');
  const setting = {
    scheduledFor: at,
    dueAt: at,
    setAt: sentAt,
    traceparent: request.traceparent,
    ...(data.input !== undefined && { input: stringifyJson(data.input) }),
  };
  const group = await unit.runs.group({ job: key, source: 'timer', runKey: data.key });
  const [first] = group;
  if (!first) return runResult(unit.create(job, 'timer', data.key, setting)[0], true);
  for (const run of group) cancelIfLeftOver(unit, run);
  const gone = group.find(({ state }) => state !== 'scheduled');
  if (gone) {
    const what = gone.shards > 1 ? `Shard ${gone.shard} of the timer` : 'The timer';
    return runResult(first, false, `${what} is already ${gone.state}, so setting it again changes nothing.`);
  }
  // Timers leave no command record, so this is what stops a replayed topic from moving one back.
  if (request.origin && sentAt < (first.setAt ?? 0)) {
    return runResult(first, false, 'A command that was sent later has already set this timer.');
  }
  const changed = first.scheduledFor !== at || data.input !== undefined;
  for (const run of group) unit.park(Object.assign(run, setting), lanes.clock);
  return runResult(first, changed, changed ? undefined : 'The timer is already set for that time.');
};

export const cancelTimer: CommandHandler<'cancel-timer'> = async ({ job: key, data }, { unit, actor }) => {
  const job = unit.jobs.require(key);
  const reason = because('cancelled.timer', signedBy(actor, unit.now));
  const isNew = (await unit.runs.group({ job: key, source: 'timer', runKey: data.key })).length === 0;
  const { run, changed } = await cancelKey(unit, job, { source: 'timer', runKey: data.key }, reason);
  const why = run.state === 'cancelled' ? 'The timer is already cancelled.' : 'The timer has started; it is too late.';
  // The key may be mistyped.
  if (isNew) return runResult(run, changed, 'No timer had this key. If one is set later, it will not run.');
  return runResult(run, changed, changed ? undefined : why);
};
