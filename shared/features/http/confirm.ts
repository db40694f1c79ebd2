import { z } from 'zod';
import { messageOf } from '../../../schemas/errors.js';
import { choice, parse } from '../../../schemas/fields.js';
import { readJson } from '../../../schemas/json.js';
import { describeBytes, limits, truncate } from '../../../schemas/limits.js';
import type { Secrets } from '../../base/secrets.js';
import { readParams } from '../../core/handlers/params.js';
import { descriptorOf } from '../../core/handlers/registry.js';
import { settingsOf } from '../../core/jobs/job-row.js';
import { findJob } from '../../core/jobs/read-jobs.js';
import { because } from '../../core/reasons.js';
import type { Outcome } from '../../core/runs/finish.js';
import { identityOf } from '../../core/worker/identity.js';
import { outcomeOfReturn } from '../../core/worker/outcome.js';
import type { OutboundClient } from '../../platform/outbound/client.js';
import { isSuccess, type OutboundReply, textOf } from '../../platform/outbound/reply.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Follower } from '../remote-tasks/follower.js';
import type { HttpParams } from './params.js';
import type { CalledRun } from './request.js';
import { confirmRequest } from './request.js';

const answerDeadline = 5000;
const pauseBounds = { least: 5000, most: 300_000 };

// Other members are let through: this is a status page of the target's, which may say more.
const answerSchema = z.object({
  outcome: choice(['running', 'succeeded', 'failed']),
  permanent: z.boolean().nullish(),
  output: z.unknown().optional(),
  error: z.string().nullish(),
});

type Answer = z.infer<typeof answerSchema>;

function readJsonAnswer(reply: OutboundReply): unknown {
  if (reply.truncated) throw new Error(`it is over ${describeBytes(limits.outputBytes)}`);
  try {
    return readJson(Buffer.from(textOf(reply)));
  } catch {
    // The parser's own message quotes a few characters, which may be part of a secret.
    throw new Error('it is not JSON, or is nested too deep');
  }
}

function readAnswer(reply: OutboundReply): Answer {
  try {
    return parse(answerSchema, readJsonAnswer(reply));
  } catch (error) {
    throw new Error(`The answer from confirmUrl cannot be used: ${messageOf(error)}`);
  }
}

/** Asks the target what became of an attempt. Throws when it gets no clear answer. */
export async function askConfirmUrl(
  client: OutboundClient,
  run: CalledRun,
  params: Partial<HttpParams>,
): Promise<Answer> {
  if (!params.confirmUrl) throw new Error('The job has no confirmUrl, so a person must settle the run');
  const reply = await client.send(confirmRequest(run, params, params.confirmUrl));
  // Not even 404 means "never ran": a gateway with no route says the same.
  if (!isSuccess(reply)) throw new Error(`confirmUrl answered HTTP ${reply.status}`);
  return readAnswer(reply);
}

function outcomeOf({ outcome, output, error, permanent }: Answer, secrets: Secrets): Outcome | undefined {
  if (outcome === 'running') return undefined;
  if (outcome === 'succeeded') return outcomeOfReturn(output, [], secrets);
  return { kind: 'failed', error: error || 'Its confirmUrl reported a failure', permanent: permanent ?? undefined };
}

/** Goes by the job as it stands at each poll, so that a wrong `confirmUrl` can be corrected. */
export function confirmer({ store }: Runtime, client: OutboundClient): Follower {
  return async ({ task, run, now, secrets }) => {
    const job = await findJob(store, task.job);
    if (!job || run?.state !== 'unconfirmed' || run.attempt !== task.attempt) return { isOver: true };
    const pause = Math.min(
      Math.max(Math.round((now - (run.startedAt ?? now)) / 4), pauseBounds.least),
      pauseBounds.most,
    );
    try {
      const settings = settingsOf(job);
      const params = readParams(descriptorOf(settings)?.params ?? z.object({}), secrets.fill(settings.params));
      const called = { ...identityOf(run), signal: AbortSignal.timeout(answerDeadline) };
      const outcome = outcomeOf(await askConfirmUrl(client, called, params as Partial<HttpParams>), secrets);
      return { outcome, isOver: outcome !== undefined, pause };
    } catch (error) {
      const cause = truncate(secrets.redact(messageOf(error)), limits.errorLength);
      return { reason: because('unconfirmed.unanswered', { cause }), isOver: false, pause };
    }
  };
}
