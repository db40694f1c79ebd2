import type { CommandData } from '../../../schemas/command.js';
import { refusal } from '../../../schemas/errors.js';
import { formatDuration } from '../../../schemas/time.js';
import { dateOfDay, dayOfDate } from '../../base/schedule/days.js';
import { businessDateOf } from '../jobs/business-date.js';
import { JobGraph } from '../jobs/job-graph.js';
import { type JobRow, parentsOf, settingsOf } from '../jobs/job-row.js';
import { because, hasReason } from '../reasons.js';
import { reviewWaiting } from '../runs/joins/follow.js';
import { readParentRuns } from '../runs/joins/parents.js';
import { lanes } from '../runs/queue/lanes.js';
import { runsTable } from '../runs/run-row.js';
import { isFinal } from '../runs/transitions.js';
import type { UnitOfWork } from '../runs/unit-of-work.js';
import { type CommandContext, type CommandHandler, signedBy } from './context.js';
import { askersOf } from './request.js';
import { lockDownstream, type Repeat, RerunPlan } from './rerun-plan.js';

/** Those of the range that can have had a run by now. */
async function datesOf(unit: UnitOfWork, job: JobRow, { from, to = from }: CommandData<'rerun'>): Promise<string[]> {
  const { retention, timezone } = unit.runtime.settings;
  const above = await new JobGraph(unit.transaction, unit.jobs.calendars).withAncestors([job.job]);
  const origins = above.map(settingsOf).filter(({ trigger }) => !trigger?.after);
  const daysAt = (time: number): number[] =>
    (origins.length > 0 ? origins : [settingsOf(job)]).map((each) => dayOfDate(businessDateOf(each, time, timezone)));
  // Part of the date on which the history begins is purged.
  if (dayOfDate(from) <= Math.max(...daysAt(unit.now - retention))) {
    const why = `is older than the ${formatDuration(retention)} of history, wholly or in part, so its runs are not known`;
    throw refusal('expired', 'data.from', `${why}. Use the run command, with a businessDate`);
  }
  const length = Math.min(dayOfDate(to), Math.max(...daysAt(unit.now))) - dayOfDate(from) + 1;
  return Array.from({ length }, (_, index) => dateOfDay(dayOfDate(from) + index));
}

/** Timers and spawns hand their own generations down, and a re-run of their child would take the next one's. */
async function requireOwnGenerations({ transaction, jobs }: UnitOfWork, job: JobRow, own: Repeat[]): Promise<void> {
  const above = await new JobGraph(transaction, jobs.calendars).withAncestors(parentsOf(job));
  if (above.length === 0) return;
  const runs = await readParentRuns(
    transaction,
    above.map((each) => each.job),
    own.map(({ runKey }) => runKey),
  );
  const origin = [...runs.values()].flat().find(({ source }) => source === 'timer' || source === 'spawn');
  if (!origin) return;
  const fix = origin.source === 'timer' ? 'Set the timer again, with rearm' : 'Re-run the job that spawned it';
  throw refusal('conflict', 'job', `follows the ${origin.source} "${origin.runKey}" of ${origin.job}. ${fix}`);
}

function isAwaitingParents({ last }: Repeat): boolean {
  return last.some((run) => hasReason(run, 'rerun.waiting'));
}

async function createRepeats({ unit, actor, request }: CommandContext, job: JobRow, repeats: Repeat[]): Promise<void> {
  const who = signedBy(actor, unit.now);
  const manual = repeats.flatMap(({ source, last }) => (source === 'manual' ? (last[0]?.id ?? []) : []));
  const inputs = new Map(
    (await runsTable.selectByKeys(unit.transaction, manual, { payloads: true })).map(({ id, input }) => [id, input]),
  );
  for (const [index, repeat] of repeats.filter((each) => !isAwaitingParents(each)).entries()) {
    const { source, runKey, businessDate, scheduledFor } = repeat;
    const [last] = repeat.last;
    const waits = source === 'after';
    const runs = unit.create(job, source, runKey, {
      scheduledFor,
      businessDate,
      generation: last ? last.generation + 1 : 0,
      input: last && inputs.get(last.id),
      dueAt: unit.now + (waits ? 0 : Math.round((index * 1000) / unit.runtime.settings.catchUpRate)),
      setAt: unit.now,
      traceparent: request.traceparent,
      ...because(waits ? 'rerun.waiting' : 'rerun', who),
    });
    if (waits) for (const run of runs) run.lane = lanes.parents(job.job);
  }
}

/**
 * Makes all the runs at once. Those of children wait for their parents, and an unfinished run holds back every join
 * that reads it. So each job runs once for a date, after all that is re-run above it.
 */
export const rerun: CommandHandler<'rerun'> = async ({ job: key, data }, context) => {
  const { unit, request } = context;
  const root = unit.jobs.require(key);
  if (settingsOf(root).trigger?.event)
    throw refusal('conflict', 'job', 'runs on events, which are not run again by date; retry its runs, or use run');
  await unit.save();
  const plan = new RerunPlan(unit, await datesOf(unit, root, data));
  const jobs = data.downstream ? await lockDownstream(unit, askersOf(request), root) : [root];
  for (const job of jobs) await plan.add(job);
  const own = plan.repeats.get(key) ?? [];
  if (own.length === 0)
    throw refusal(
      'conflict',
      'data.from',
      'has no run to repeat, and its slots, if any, are still in the future. Spawned runs are repeated by a re-run of the job that spawned them',
    );
  await requireOwnGenerations(unit, root, own);
  const busy = own.flatMap(({ last }) => last).find((run) => !isFinal(run));
  if (busy)
    throw refusal(
      'conflict',
      'job',
      `has not ended for ${busy.businessDate}: run ${busy.id} is ${busy.state}. Wait for it, or cancel it`,
    );

  const summary = await plan.summarise();
  if (!data.dryRun) {
    for (const job of jobs) await createRepeats(context, job, plan.repeats.get(job.job) ?? []);
    // The others wait for this one.
    await reviewWaiting(unit, root);
  }
  return { result: () => ({ changed: !data.dryRun, ...summary }) };
};
