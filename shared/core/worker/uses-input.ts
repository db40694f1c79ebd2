import type { JobSettings } from '../../../schemas/job.js';
import { isReportKind } from '../../../schemas/report.js';
import type { RunSource } from '../../../schemas/run.js';

/** Whether a template reads `input`, or the whole of `run`. */
function showsInput(template: unknown): boolean {
  const tags = String(template ?? '').match(/\{\{.*?(?:\}\}|$)|\{%.*?(?:%\}|$)/gs) ?? [];
  return tags.some((tag) => /\binput\b|\brun\b(?!\.)/.test(tag));
}

/** Whether the handler of this run is given its input. Only some of the built-in ones are not. */
export function usesInput({ handler, params }: JobSettings, source: RunSource): boolean {
  switch (handler) {
    case 'http':
    case 'pool': {
      const sendsRun = (params.body ?? null) === null && !/^\s*(GET|HEAD)\s*$/i.test(String(params.method));
      return sendsRun || showsInput(params.hashKey);
    }
    case 'notify':
      return [params.title, params.text, params.to].flat().some(showsInput);
    case 'xxl-job':
      return source !== 'after';
    default:
      return handler !== 'k8s-job' && !isReportKind(handler);
  }
}
