import type { Command } from 'commander';
import { jobKey } from '../../schemas/fields.js';
import { requestText } from '../../schemas/request-text.js';
import type { Trial } from '../../schemas/trial.js';
import { type CommonOptions, checked, jsonArgument, jsonHelp, own, verb } from '../arguments.js';
import { print } from '../output/print.js';
import { connect } from '../server.js';

function describeTrial({ job, handler, request }: Trial): string {
  if (!request) throw new Error(`${job} has the handler ${handler}, which has no request to show`);
  return requestText(request);
}

async function tryJob(key: string, options: CommonOptions & { input?: string }): Promise<void> {
  const sample = { ...own(options), input: await jsonArgument('input', options.input) };
  const trial = await connect(options).post<Trial>(`/jobs/${checked('job', jobKey, key)}/try`, sample);
  print(options, trial, describeTrial);
}

export function registerJobTry(job: Command): void {
  verb(job, 'try <job>', 'show the request that a run would make; sends nothing, and fills no secret')
    .option('--input <json>', jsonHelp)
    .option('--key <key>', "the run's key (default: sample)")
    .action(tryJob);
}
