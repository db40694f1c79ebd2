import { stringifyJson } from '../../../schemas/json.js';
import { toMillis } from '../../../schemas/time.js';
import { because, hasReason } from '../reasons.js';
import { cancelIfLeftOver, cancelKey } from '../runs/cancel.js';
import { holderName } from '../runs/overlap.js';
import { passTurn } from '../runs/pass-turn.js';
import { lanes } from '../runs/queue/lanes.js';
import { firstAttemptStart } from '../runs/read-runs.js';
import type { RunRow } from '../runs/run-row.js';
import { runsTable } from '../runs/run-row.js';
import { isUnstarted } from '../runs/transitions.js';
import type { NewRun, UnitOfWork } from '../runs/unit-of-work.js';
import type { CommandContext, CommandHandler } from './context.js';
import { runResult, signedBy } from './context.js';

/** Timers leave no command record, so this is what stops a replayed topic from undoing a later command. */
function isOvertaken({ request, sentAt }: CommandContext, { setAt }: RunRow): boolean {
  return request.origin !== undefined && sentAt < (setAt ?? 0);
}

const overtaken = 'A command that was sent later has already set or cancelled this timer.';

/** When a timer stopped being one that can be moved. */
async function spentAt({ transaction }: UnitOfWork, group: RunRow[]): Promise<number> {
  const times: number[] = [];
  for (const run of group.filter((each) => !isUnstarted(each))) {
    // Its cancel counts from when it was sent, however long it then took to be read.
    if (hasReason(run, 'cancelled.timer')) times.push(run.setAt ?? Number(run.finishedAt));
    else if (run.attempt === 0 || run.state === 'cancelled') times.push(Number(run.finishedAt));
    else times.push((run.attempt > 1 && (await firstAttemptStart(transaction, run.id))) || Number(run.startedAt));
  }
  return Math.min(...times);
}

async function nextGeneration(unit: UnitOfWork, last: RunRow, setting: NewRun): Promise<RunRow> {
  const isKnown = setting.input !== undefined || last.input !== undefined;
  const [{ input } = last] = isKnown
    ? []
    : await runsTable.selectByKeys(unit.transaction, [last.id], { payloads: true });
  return unit.create(unit.jobs.of(last), 'timer', last.runKey, {
    input,
    ...setting,
    generation: last.generation + 1,
  })[0];
}

async function move(unit: UnitOfWork, first: RunRow, group: RunRow[], setting: NewRun): Promise<void> {
  for (const run of group) {
    if (run.state === 'queued') unit.move(run, 'scheduled', { firedAt: null });
    unit.park(Object.assign(run, setting), lanes.clock);
  }
  const job = unit.jobs.of(first);
  if (job.holder === holderName(first)) await passTurn(unit, job, group);
}

export const timer: CommandHandler<'timer'> = async ({ job: key, data }, context) => {
  const { unit, sentAt, request } = context;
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
  const gone = group.find((run) => (data.rearm ? !isUnstarted(run) : run.state !== 'scheduled'));
  if (gone && !data.rearm) {
    const what = gone.shards > 1 ? `Shard ${gone.shard} of the timer` : 'The timer';
    return runResult(
      first,
      false,
      `${what} is already ${gone.state}, so setting it again changes nothing. To arm it again, add rearm.`,
    );
  }
  if (isOvertaken(context, first)) return runResult(first, false, overtaken);
  if (gone) {
    if (sentAt >= (await spentAt(unit, group))) return runResult(await nextGeneration(unit, first, setting), true);
    return runResult(
      first,
      false,
      'The command was sent before the timer started or ended, so it does not arm it again.',
    );
  }
  const changed = first.scheduledFor !== at || data.input !== undefined;
  await move(unit, first, group, setting);
  return runResult(first, changed, changed ? undefined : 'The timer is already set for that time.');
};

export const cancelTimer: CommandHandler<'cancel-timer'> = async ({ job: key, data }, context) => {
  const { unit, actor, sentAt } = context;
  const job = unit.jobs.require(key);
  const name = { job: key, source: 'timer', runKey: data.key } as const;
  const [first] = await unit.runs.group(name);
  // A cancel wins over the first generation in any order. It was not meant for one that was armed after it.
  if (first && first.generation > 0 && isOvertaken(context, first)) return runResult(first, false, overtaken);
  const { run, changed } = await cancelKey(unit, job, name, because('cancelled.timer', signedBy(actor, unit.now)));
  for (const each of await unit.runs.group(name))
    if (hasReason(each, 'cancelled.timer')) each.setAt = Math.max(each.setAt ?? 0, sentAt);
  // The key may be mistyped.
  if (!first) return runResult(run, changed, 'No timer had this key. If one is set later, it will not run.');
  const why = run.state === 'cancelled' ? 'The timer is already cancelled.' : 'The timer has started; it is too late.';
  return runResult(run, changed, changed ? undefined : why);
};
