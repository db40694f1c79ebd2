import { messageOf } from '../../../schemas/errors.js';
import { parseJson } from '../../../schemas/json.js';
import { type Errand, errandsTable } from '../../../shared/errands/errands.js';
import { awaitsOutcome } from '../../../shared/runs/finish.js';
import { applyReports, type Report, rejectReport } from '../../../shared/runs/report.js';
import { type RunRow, runsTable } from '../../../shared/runs/run-row.js';
import { inLedger } from '../../../shared/runs/settle.js';
import type { Runtime } from '../../../shared/runtime/runtime.js';
import { Secrets } from '../../../shared/secrets/secrets.js';
import { isolatingFaults } from '../../../shared/store/isolate.js';
import { sql } from '../../../shared/store/sql.js';
import type { Store } from '../../../shared/store/store.js';
import { Journal } from '../../../shared/worker/journal.js';
import type { Finding, Follower } from './follower.js';

/** How long an errand is left to the runner that took it. Longer than a look can take. */
const turn = 35_000;
const pauseBounds = { least: 500, most: 5000 };
/** Lets the other machine time the work out itself, which gives the better account. */
const timeoutGrace = 2000;
const longestClosing = 600_000;

export interface Taken {
  errand: Errand;
  run: RunRow | undefined;
  now: number;
}

export interface Followed {
  errand: Errand;
  report: Report;
  isOver: boolean;
}

/** Takes due errands away from the other runners for one turn. */
export async function takeDue(store: Store, handlers: string[], most: number): Promise<Taken[]> {
  const due = sql`${store.dialect.useIndex('errands_due')} WHERE handler IN (${handlers}) AND follow_at <= ${await store.now()} LIMIT ${most}`;
  if ((await store.rows(sql`SELECT id FROM belfry_errands ${due}`)).length === 0) return [];
  return store.transaction(async (transaction) => {
    const { dialect, now } = transaction;
    const errands = await errandsTable.select(transaction, sql`${due} ${dialect.lock('update', { skipLocked: true })}`);
    const followAt = now + turn;
    await errandsTable.update(
      transaction,
      errands.map(({ id }) => ({ id, followAt })),
    );
    const runs = await runsTable.selectByKeys(
      transaction,
      errands.map(({ runId }) => runId),
    );
    return errands.map((errand) => ({
      errand: { ...errand, followAt },
      run: runs.find(({ id }) => id === errand.runId),
      now,
    }));
  });
}

/** Never rejects. */
export async function follow(
  { settings }: Runtime,
  follower: Follower,
  { errand, run, now }: Taken,
): Promise<Followed> {
  const { runId, job, attempt, hasReported } = errand;
  const secrets = new Secrets(settings.secrets);
  secrets.mask(settings.xxlJobToken ?? '');
  const journal = new Journal(secrets, () => {}, errand);
  const memo = JSON.parse(errand.memo) as Record<string, number | undefined>;
  const isOpen = run !== undefined && awaitsOutcome(run, attempt);
  const isWanted = isOpen && now <= errand.deadline + timeoutGrace;
  if (!isWanted) errand.closingSince ??= now;
  let finding: Finding = { isOver: false };
  try {
    const params = secrets.fill(parseJson(errand.params) as Record<string, unknown>);
    const isRunning = isWanted && run?.state === 'running';
    finding = await follower({
      errand,
      now,
      params,
      memo,
      journal,
      isRunning,
      isOpen,
      mustStop: !isWanted && !hasReported,
    });
    memo.isFailing = undefined;
  } catch (error) {
    finding.isOver = now - (errand.closingSince ?? now) > longestClosing;
    const sequel = finding.isOver ? 'Belfry gives up, and the work may still be going on' : 'Belfry keeps trying';
    if (!memo.isFailing || finding.isOver)
      journal.log(`${errand.place} could not be asked (${messageOf(error)}). ${sequel}.`, 'warn');
    memo.isFailing = 1;
  }
  const { outcome, isOver } = finding;
  if (outcome && 'error' in outcome) outcome.error = secrets.redact(outcome.error);
  return {
    errand: { ...errand, memo: JSON.stringify(memo) },
    isOver,
    report: { runId, job, attempt, lines: journal.take().lines, outcome },
  };
}

/** The lines of a log commit with the place that was reached in it, so none is stored twice. */
function storeBatch(runtime: Runtime, all: Followed[]): Promise<undefined[]> {
  return inLedger(runtime, async (ledger) => {
    const { transaction, now } = ledger;
    const lock = transaction.dialect.lock('update');
    const stored = await errandsTable.selectByKeys(
      transaction,
      all.map(({ errand }) => errand.id),
      { lock },
    );
    const held = all.filter(({ errand }) =>
      stored.some(({ id, followAt }) => id === errand.id && followAt === errand.followAt),
    );
    const changes = held.flatMap(
      ({ errand: { id, memo, createdAt, closingSince, loggedLines, loggedBytes }, isOver }) => {
        const pause = Math.min(Math.max(Math.round((now - createdAt) / 4), pauseBounds.least), pauseBounds.most);
        return isOver ? [] : { id, memo, closingSince, loggedLines, loggedBytes, followAt: now + pause };
      },
    );
    await errandsTable.update(transaction, changes);
    await errandsTable.delete(
      transaction,
      held.flatMap(({ errand, isOver }) => (isOver ? errand.id : [])),
    );
    await applyReports(
      ledger,
      held.map(({ report }) => report).filter(({ lines, outcome }) => lines?.length || outcome),
    );
    return [];
  });
}

export function storeFollowed(runtime: Runtime, all: Followed[]): Promise<undefined[]> {
  return isolatingFaults(
    all,
    (batch) => storeBatch(runtime, batch),
    ({ report }, fault) => rejectReport(runtime, report, fault).then(() => []),
  );
}
