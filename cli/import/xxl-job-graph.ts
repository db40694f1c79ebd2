import { truncate } from '../../schemas/limits.js';
import type { ImportedJobs } from './imported-jobs.js';
import type { XxlJob } from './xxl-job-tables.js';

export interface JobGraph {
  /** Each job comes after its parents. */
  inOrder: XxlJob[];
  parents: Map<number, XxlJob[]>;
}

export function isOnClock({ schedule_type: type, trigger_status: status }: XxlJob): boolean {
  return type !== 'NONE' && status === 1;
}

/** Who starts whom, with each cycle cut where it would close. */
export function jobGraphOf(jobs: XxlJob[], imported: ImportedJobs): JobGraph {
  const byId = new Map(jobs.map((job) => [String(job.id), job]));
  const childrenOf = (job: XxlJob): XxlJob[] =>
    [...new Set(job.child_jobid.split(',').map((id) => id.trim()))].filter(Boolean).flatMap((id) => {
      if (!byId.has(id)) imported.remark(job.id, `its child "${truncate(id, 80)}" is not a job, and is dropped`);
      return byId.get(id) ?? [];
    });
  const parents = new Map(jobs.map(({ id }): [number, XxlJob[]] => [id, []]));
  const [entered, left] = [new Set<XxlJob>(), new Set<XxlJob>()];
  // From the jobs that a clock starts, so that a cycle is cut where it comes back to them.
  for (const root of [...jobs.filter(isOnClock), ...jobs]) {
    const path = entered.has(root) ? [] : [{ job: root, children: childrenOf(root) }];
    entered.add(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const child = step.children.shift();
      if (!child) {
        left.add(step.job);
        path.pop();
      } else if (entered.has(child) && !left.has(child)) {
        imported.remark(step.job.id, `its child ${child.id} closes a cycle, so that link is dropped`);
      } else {
        parents.get(child.id)?.push(step.job);
        if (!entered.has(child)) path.push({ job: child, children: childrenOf(child) });
        entered.add(child);
      }
    }
  }
  return { inOrder: [...left].reverse(), parents };
}
