import { messageOf } from '../../../schemas/errors.js';
import type { JobSettings } from '../../../schemas/job.js';
import { limits, truncate } from '../../../schemas/limits.js';
import { Secrets } from '../../base/secrets.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { type AttemptReport, storeReports } from '../runs/attempt-report.js';
import type { Outcome } from '../runs/finish.js';
import type { RunRow } from '../runs/run-row.js';
import { takeUnconfirmed } from '../runs/unconfirmed.js';
import type { Confirmation, Confirmer } from './confirmer.js';
import { identityOf } from './identity.js';
import { outcomeOfReturn } from './outcome.js';

const answerDeadline = 5000;

function outcomeOf({ outcome, output, error, permanent }: Confirmation, secrets: Secrets): Outcome | undefined {
  if (outcome === 'running') return undefined;
  if (outcome === 'succeeded') return outcomeOfReturn(output, [], secrets);
  return { kind: 'failed', error: secrets.redact(error || 'Its confirmUrl reported a failure'), permanent };
}

async function ask(runtime: Runtime, confirm: Confirmer, run: RunRow, settings: JobSettings): Promise<AttemptReport> {
  const secrets = new Secrets(runtime.settings.secrets);
  const report = { runId: run.id, job: run.job, attempt: run.attempt };
  try {
    const question = { ...identityOf(run), params: secrets.fill(settings.params) };
    const answer = await confirm({ ...question, signal: AbortSignal.timeout(answerDeadline) });
    return { ...report, outcome: outcomeOf(answer, secrets) };
  } catch (error) {
    const cause = truncate(secrets.redact(messageOf(error)), limits.errorLength);
    return { ...report, reason: `unconfirmed: Its confirmUrl gave no answer, and will be asked again (${cause}).` };
  }
}

/** Asks once about the unconfirmed runs that are due, and settles those that get a clear answer. */
export async function confirmRuns(runtime: Runtime, confirmers: Record<string, Confirmer>): Promise<void> {
  for (const [handler, confirm] of Object.entries(confirmers)) {
    const taken = await takeUnconfirmed(runtime, handler);
    const reports = await Promise.all(taken.map(({ run, settings }) => ask(runtime, confirm, run, settings)));
    if (reports.length > 0) await storeReports(runtime, reports);
  }
}
