import { parseJson, stringifyJson } from '../../../schemas/json.js';
import { describeBytes, limits } from '../../../schemas/limits.js';
import { type JobRow, settingsOf } from '../jobs/job-row.js';
import type { Reason } from '../reasons.js';
import { because, hasReason } from '../reasons.js';
import { admit } from './admit.js';
import { isOutdated, type Join, judgeJoin, type ParentRun, readParentRuns } from './parents.js';
import { type GroupName, type RunRow, runsTable } from './run-row.js';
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

/** For each key, the earliest generation of which a parent's run has just ended. */
type EndedKeys = Map<string, number>;

/** Those of the child's runs that its parents now start or skip. */
async function findDecided(
  { transaction }: UnitOfWork,
  child: JobRow,
  keys: EndedKeys,
): Promise<(GroupName & { generation: number; join: Join })[]> {
  const after = settingsOf(child).trigger?.after;
  if (!after) return [];
  const decided = [];
  for (const [runKey, runs] of await readParentRuns(transaction, after.jobs, [...keys.keys()])) {
    const generations = new Set(runs.map((run) => run.generation).filter((each) => each >= Number(keys.get(runKey))));
    for (const generation of [...generations].sort((left, right) => left - right)) {
      // A parent that is about to run again counts as not having ended.
      const counted = judgeJoin(after, runs, generation).ended.filter(({ shard }) => shard === 0);
      const outdated = new Set<string>();
      for (const run of counted) if (await isOutdated(transaction, run, generation)) outdated.add(run.job);
      const current = runs.filter(({ job }) => !outdated.has(job));
      const join = judgeJoin(after, current, generation);
      if (join.unmet.length > 0 || join.pending.length === 0)
        decided.push({ job: child.job, source: 'after' as const, runKey, generation, join });
    }
  }
  return decided;
}

async function followKeys(unit: UnitOfWork, child: JobRow, keys: EndedKeys): Promise<void> {
  const decided = await findDecided(unit, child, keys);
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
  const keysByChild = new Map<string, EndedKeys>();
  for (const { job, runKey, generation } of ended) {
    for (const child of followers.get(job) ?? []) {
      const keys: EndedKeys = keysByChild.get(child) ?? new Map();
      keysByChild.set(child, keys.set(runKey, Math.min(generation, keys.get(runKey) ?? generation)));
    }
  }
  await unit.jobs.lock(keysByChild.keys(), 'update');
  for (const [key, keys] of keysByChild) {
    const child = unit.jobs.existing(key);
    await unit.runs.save();
    if (child) await followKeys(unit, child, keys);
  }
}
