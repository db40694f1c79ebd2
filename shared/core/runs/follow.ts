import { parseJson, stringifyJson } from '../../../schemas/json.js';
import { describeBytes, limits } from '../../../schemas/limits.js';
import { type JobRow, settingsOf } from '../jobs/job-row.js';
import type { Reason } from '../reasons.js';
import { because, hasReason } from '../reasons.js';
import { admit } from './admit.js';
import { type Join, judgeJoin, type ParentRun, readParentRuns } from './parents.js';
import { type RunRow, runsTable } from './run-row.js';
import type { UnitOfWork } from './unit-of-work.js';

function isTooLarge({ ended }: Join): boolean {
  return ended.reduce((total, { outputLength }) => total + outputLength, 0) > limits.parentOutputBytes;
}

const limit = describeBytes(limits.parentOutputBytes);

function reasonToSkip(join: Join): Reason | undefined {
  const [unmet] = join.unmet;
  if (unmet) return because('parent', { id: unmet.id, job: unmet.job, state: unmet.state });
  return isTooLarge(join) ? because('too-large', { limit }) : undefined;
}

function inputOf(join: Join, withOutput: Map<number, RunRow>): Pick<RunRow, 'input' | 'inputFault'> {
  const entry = ({ id, job, shard, state, error }: ParentRun): object => {
    return { job, shard, state, output: parseJson(withOutput.get(id)?.output ?? 'null'), error };
  };
  const altered = join.ended.find(({ outputFault }) => outputFault);
  const fault = altered ? `in run ${altered.id} of ${altered.job}, ${altered.outputFault}` : null;
  return {
    input: stringifyJson({ parents: join.ended.map(entry) }),
    inputFault: isTooLarge(join) ? `its parents' outputs are over ${limit} together` : fault,
  };
}

async function followKeys(unit: UnitOfWork, child: JobRow, runKeys: string[]): Promise<void> {
  const after = settingsOf(child).trigger?.after;
  if (!after) return;
  const decided = [...(await readParentRuns(unit.transaction, after.jobs, runKeys))]
    .map(([runKey, runs]) => ({
      job: child.job,
      source: 'after' as const,
      runKey,
      generation: Math.max(0, ...runs.map(({ generation }) => generation)),
      join: judgeJoin(after, runs),
    }))
    .filter(({ join }) => join.unmet.length > 0 || join.pending.length === 0);
  await unit.runs.lockGroups(decided);
  const withOutput = decided.flatMap(({ join }) => (isTooLarge(join) ? [] : join.ended));
  const ids = withOutput.filter(({ outputLength }) => outputLength > 0).map(({ id }) => id);
  const rows = await runsTable.selectByKeys(unit.transaction, ids, { payloads: true });
  const outputs = new Map(rows.map((run) => [run.id, run]));
  const due: RunRow[] = [];
  for (const step of decided) {
    const reason = reasonToSkip(step.join);
    const given = { ...inputOf(step.join, outputs), dueAt: unit.now };
    const existing = await unit.runs.group(step);
    if (existing.length === 0) {
      const scheduledFor = step.join.ended.reduce((latest, run) => Math.max(latest, run.scheduledFor), 0);
      const traceparent = step.join.ended.find((run) => run.traceparent)?.traceparent;
      for (const run of unit.create(child, 'after', step.runKey, {
        ...given,
        scheduledFor,
        traceparent,
        generation: step.generation,
      })) {
        if (reason) unit.move(run, 'skipped', reason);
        else due.push(run);
      }
    } else if (step.join.unmet.length === 0) {
      for (const run of existing.filter((each) => hasReason(each, 'parent'))) {
        unit.move(run, 'scheduled', given);
        if (reason) unit.move(run, 'skipped', reason);
        else due.push(run);
      }
    }
  }
  await admit(unit, due);
}

/**
 * Starts or skips the jobs that run after these ended runs. Parents are counted under the lock of the child's row, so
 * of two that end together, the second always sees the first.
 */
export async function follow(unit: UnitOfWork, ended: RunRow[]): Promise<void> {
  const followers = await unit.jobs.followersOf(ended.map(({ job }) => job));
  const keysByChild = new Map<string, Set<string>>();
  for (const { job, runKey } of ended) {
    for (const child of followers.get(job) ?? [])
      keysByChild.set(child, (keysByChild.get(child) ?? new Set()).add(runKey));
  }
  await unit.jobs.lock(keysByChild.keys(), 'update');
  for (const [key, runKeys] of keysByChild) {
    const child = unit.jobs.existing(key);
    await unit.runs.save();
    if (child) await followKeys(unit, child, [...runKeys]);
  }
}
