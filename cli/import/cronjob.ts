import { z } from 'zod';
import { choice, parse, textOrNumber } from '../../schemas/fields.js';
import { truncate } from '../../schemas/limits.js';
import { formatDuration, toMillis } from '../../schemas/time.js';
import type { Trigger } from '../../schemas/trigger.js';
import { createSchedule, upcoming } from '../../shared/base/schedule/schedule.js';
import { resolveTrigger } from '../../shared/core/jobs/resolve-trigger.js';
import { type ImportedJobs, noRetryOrTimeout } from './imported-jobs.js';
import { readSchedule } from './kubernetes-schedule.js';
import { type Manifest, readManifests } from './manifests.js';

export interface CronJobOptions {
  timezone?: string | undefined;
  /** Of the runner's kubeconfig. Default: the runner's own cluster. */
  context?: string | undefined;
}

const overlaps = { Allow: 'allow', Forbid: 'skip', Replace: 'replace' };
const someObject = z.record(z.string(), z.unknown());
const containers = z.array(z.object({ name: z.unknown(), image: z.unknown().optional() })).default([]);
const podSchema = z.object({ template: z.object({ spec: z.object({ containers, initContainers: containers }) }) });

const specShape = {
  schedule: z.string().max(400),
  timeZone: z.string().nullish(),
  concurrencyPolicy: choice(['Allow', 'Forbid', 'Replace']).nullish(),
  startingDeadlineSeconds: z.int().min(0).nullish(),
  suspend: z.boolean().nullish(),
  successfulJobsHistoryLimit: z.unknown().optional(),
  failedJobsHistoryLimit: z.unknown().optional(),
  jobTemplate: z.looseObject({ metadata: someObject.nullish(), spec: someObject }),
};
const cronJobSchema = z.object({
  metadata: z.object({ name: textOrNumber(z.string()), namespace: textOrNumber(z.string()).nullish() }),
  spec: z.looseObject(specShape),
});

function gapsOf({ every, cron = '', timezone = 'UTC' }: Trigger): number[] {
  if (every) return [toMillis(every)];
  const schedule = createSchedule({ rule: { kind: 'cron', expression: cron, dialect: 'unix', timezone } });
  const slots = upcoming(schedule, Date.now(), 200);
  return slots.slice(1).map((slot, index) => slot - Number(slots[index]));
}

/** Kubernetes starts only the latest missed slot, and that only within its deadline. */
function misfireOf(trigger: Trigger, seconds: number | null | undefined, remark: (text: string) => void): object {
  if (typeof seconds !== 'number') return { misfire: 'once' };
  const [deadline, gaps] = [1000 * Math.max(seconds, 1), gapsOf(trigger)];
  if (deadline > Math.max(...gaps)) return { misfire: 'once' };
  if (deadline > Math.min(...gaps))
    remark('after an outage, every slot within startingDeadlineSeconds runs, and not only the latest');
  return { misfire: 'skip', misfireAfter: formatDuration(deadline) };
}

function addCronJob({ line, value }: Manifest, imported: ImportedJobs, { timezone, context }: CronJobOptions): void {
  const {
    metadata: { name, namespace },
    spec,
  } = parse(cronJobSchema, value);
  const remarks: string[] = [];
  const schedule = readSchedule(spec.schedule);
  const zone = spec.timeZone ?? timezone;
  if ('cron' in schedule && !schedule.timezone && !zone)
    remarks.push('it names no zone, so it is read in UTC, as most clusters do');
  const trigger = resolveTrigger(schedule, zone ?? 'UTC');
  imported.add(namespace ? `${namespace}.${name}` : name, {
    name,
    trigger,
    handler: 'k8s-job',
    params: {
      ...(context && { cluster: { context } }),
      ...(namespace && { namespace }),
      jobTemplate: spec.jobTemplate,
    },
    ...noRetryOrTimeout,
    overlap: overlaps[spec.concurrencyPolicy ?? 'Allow'],
    ...misfireOf(trigger, spec.startingDeadlineSeconds, (text) => remarks.push(text)),
  });
  if (spec.suspend) remarks.push('it is suspended, so you may want to leave it stopped');
  if (spec.concurrencyPolicy === 'Forbid')
    remarks.push('a slot is skipped while a Job is running. Under Forbid, Kubernetes would start it late');
  if (!namespace) remarks.push("it names no namespace, so its Jobs go to the runner's");
  for (const field of Object.keys(spec)) {
    if (field.endsWith('HistoryLimit'))
      remarks.push(`${field} is not carried over: a Job is deleted an hour after it ends, and its run stays`);
    else if (!Object.hasOwn(specShape, field))
      remarks.push(`${truncate(field, 80)} is not a field of a CronJob, and is not carried over`);
  }
  const pod = podSchema.safeParse(spec.jobTemplate.spec).data?.template.spec;
  if (!pod?.containers.length || [...pod.containers, ...pod.initContainers].some(({ image }) => !image)) {
    remarks.push(
      'it lacks an image, so the cluster will refuse its Jobs. If it is a patch, import the output of kustomize',
    );
  }
  for (const text of remarks) imported.remark(line, `${name}: ${text}`);
}

export function importCronJobs(text: string, imported: ImportedJobs, options: CronJobOptions): void {
  for (const manifest of readManifests(text)) {
    const { kind } = manifest.value;
    if (kind === 'CronJob') imported.attempt(manifest.line, () => addCronJob(manifest, imported, options));
    else
      imported.remark(
        manifest.line,
        `${typeof kind === 'string' ? `this ${truncate(kind, 80)}` : 'this'} is not a CronJob, and is skipped`,
      );
  }
}
