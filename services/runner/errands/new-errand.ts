import { toMillis } from '../../../schemas/time.js';
import { type Errand, errandPatience } from '../../../shared/errands/errands.js';
import type { Claim } from '../../../shared/runs/claim.js';

/** It is not followed while its work may still be on the way, or an order to stop could overtake it. */
export function newErrand(
  { run, settings }: Claim,
  given: Pick<Errand, 'place' | 'slot' | 'params'>,
  now: number,
): Errand {
  const attempt = { runId: run.id, attempt: run.attempt, job: run.job, handler: settings.handler };
  const deadline = (run.startedAt ?? now) + toMillis(settings.timeout);
  const times = { createdAt: now, deadline, followAt: now + errandPatience + 1000, closingSince: null };
  return { id: 0, ...attempt, ...given, ...times, memo: '{}', hasReported: false, loggedLines: 0, loggedBytes: 0 };
}
