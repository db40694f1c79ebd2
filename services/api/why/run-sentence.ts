import type { Run } from '../../../schemas/run.js';

function withoutWord(reason: string | null): string {
  return reason ? ` ${reason.slice(reason.indexOf(': ') + 2)}` : '';
}

function fate(run: Run): string {
  const { attempt, error, finishedAt, reason } = run;
  switch (run.state) {
    case 'scheduled':
      return `is due at ${run.dueAt}.${withoutWord(reason)}`;
    case 'queued':
      return reason ? `is queued.${withoutWord(reason)}` : `has waited for a worker with room since ${run.firedAt}.`;
    case 'running':
      return `has been running on ${run.worker} since ${run.startedAt}, in attempt ${attempt}.${withoutWord(reason)}`;
    case 'retrying':
      return `failed in attempt ${attempt} (${error}), and is tried again at ${run.dueAt}.${withoutWord(reason)}`;
    case 'unconfirmed':
      return `is unconfirmed after attempt ${attempt} (${error}).${withoutWord(reason)}`;
    case 'succeeded':
      return `succeeded at ${finishedAt}, on ${run.worker}, in attempt ${attempt}.`;
    case 'failed':
      return `failed at ${finishedAt}, in attempt ${attempt}: ${error}`;
    case 'skipped':
    case 'cancelled':
      return `was ${run.state} (${reason?.split(':')[0]}).${withoutWord(reason)}`;
  }
}

export function runSentence(run: Run): string {
  const shard = run.shards > 1 ? `, shard ${run.shard}` : '';
  return `Run ${run.id} (${run.source} ${run.key}${shard}) ${fate(run)}`;
}
