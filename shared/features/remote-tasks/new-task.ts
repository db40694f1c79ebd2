import { toMillis } from '../../../schemas/time.js';
import type { Claim } from '../../core/runs/claim.js';
import { type RemoteTask, remoteCallTimeout } from './remote-task.js';

/** It is not followed while its work may still be on the way, or a request to stop could overtake it. */
export function newRemoteTask(
  { run, settings }: Pick<Claim, 'run' | 'settings'>,
  given: Pick<RemoteTask, 'place' | 'slot' | 'params'>,
  now: number,
): RemoteTask {
  const attempt = { runId: run.id, attempt: run.attempt, job: run.job, handler: settings.handler };
  const deadline = (run.startedAt ?? now) + toMillis(settings.timeout);
  const times = { createdAt: now, deadline, followAt: now + remoteCallTimeout + 1000, closingSince: null };
  return { id: 0, ...attempt, ...given, ...times, memo: '{}', hasReported: false, loggedLines: 0, loggedBytes: 0 };
}
