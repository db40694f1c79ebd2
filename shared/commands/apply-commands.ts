import { randomUUID } from 'node:crypto';
import type { Reply } from '../../schemas/command.js';
import { namesRun } from '../../schemas/command.js';
import { messageOf, Refusal, refusal } from '../../schemas/errors.js';
import { isRecord, parseJson, stringifyJson } from '../../schemas/json.js';
import { formatDuration } from '../../schemas/time.js';
import { commandsSubject } from '../../schemas/trouble.js';
import { type CommandRow, commandsTable, findCommands } from '../audit/audit.js';
import { verdictOf } from '../audit/record.js';
import { storeDeadLetters, type Unusable } from '../dead-letters/dead-letters.js';
import { JobPresenter } from '../jobs/job-presenter.js';
import type { Ledger } from '../runs/ledger.js';
import { inBatchLedger, settle } from '../runs/settle.js';
import type { Runtime } from '../runtime/runtime.js';
import { digestOf } from '../store/digest.js';
import { isolatingFaults } from '../store/isolate.js';
import type { Applied } from './context.js';
import { dispatch, leavesRecord, lockFor } from './dispatch.js';
import type { Order } from './order.js';

/** What became of an order: a refusal, its effect, or the reply that it had before. */
type Verdict = Refusal | Applied<unknown> | { storedReply: string };

interface Decision {
  order: Order;
  verdict: Verdict;
  isRecorded: boolean;
}

function dataOf({ body }: Order): unknown {
  return isRecord(body) ? body.data : undefined;
}

function bodyHashOf(order: Order): string {
  return digestOf(order.type, order.job, dataOf(order) ?? {});
}

function sentAtOf({ origin }: Order, now: number): number {
  return origin?.timestamp || now;
}

async function carryOut(ledger: Ledger, presenter: JobPresenter, order: Order): Promise<Verdict> {
  const { content, actor } = order;
  const { retention } = ledger.runtime.settings;
  const sentAt = sentAtOf(order, ledger.now);
  if (content instanceof Refusal) return content;
  if (sentAt < ledger.now - retention) {
    const why = `it was sent over ${formatDuration(retention)} ago, so Belfry cannot know whether it was applied before`;
    return refusal('expired', '', `The command is refused: ${why}`);
  }
  try {
    const applied = await dispatch(content, { ledger, presenter, order, actor, sentAt });
    await settle(ledger);
    return applied;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** A refusal that is in the audit, and leaves the command's id as it was. */
function recordedAside(order: Order, verdict: Refusal): Decision {
  return { order: { ...order, identity: digestOf(randomUUID()) }, verdict, isRecorded: true };
}

async function decide(ledger: Ledger, orders: Order[]): Promise<Decision[]> {
  const { transaction } = ledger;
  await lockFor(
    ledger,
    orders.flatMap(({ content }) => (content instanceof Refusal ? [] : [content])),
  );
  const stored = await findCommands(
    transaction,
    orders.map(({ identity }) => identity),
  );
  const presenter = new JobPresenter(transaction, ledger.now, ledger.jobs.calendars);
  const recorded = new Map<string, Decision>();
  const decisions: Decision[] = [];
  for (const order of orders) {
    let row = stored.get(order.identity);
    if (row && order.isReplay && row.bodyHash === bodyHashOf(order) && !(parseJson(row.reply) as Reply).ok) {
      await commandsTable.delete(transaction, [row.id]);
      row = undefined;
    }
    const inBatch = recorded.get(order.identity);
    const earlier = inBatch
      ? { bodyHash: bodyHashOf(inBatch.order), verdict: inBatch.verdict }
      : row && { bodyHash: row.bodyHash, verdict: { storedReply: row.reply } };
    if (earlier) {
      const reused = refusal(
        'conflict',
        'id',
        `"${order.commandId}" was used before for another command; use a new id`,
      );
      const isRepeat = earlier.bodyHash === bodyHashOf(order);
      decisions.push(isRepeat ? { order, verdict: earlier.verdict, isRecorded: false } : recordedAside(order, reused));
      continue;
    }
    const verdict = await carryOut(ledger, presenter, order);
    // The caller may come again with a better token. On the bus, that is what a replay is for.
    if (order.via === 'http' && verdict instanceof Refusal && verdict.code === 'forbidden') {
      decisions.push(recordedAside(order, verdict));
      continue;
    }
    const isRecorded =
      verdict instanceof Refusal || (!(order.content instanceof Refusal) && leavesRecord(order.content));
    decisions.push({ order, verdict, isRecorded });
    if (isRecorded) recorded.set(order.identity, { order, verdict, isRecorded });
  }
  return decisions;
}

function replyTo({ order: { commandId, actor, job }, verdict }: Decision): Reply {
  if ('storedReply' in verdict) return parseJson(verdict.storedReply) as Reply;
  if (verdict instanceof Refusal) return { commandId, actor, job, ...verdictOf(verdict) };
  const result = verdict.result();
  return { commandId, actor, job: job ?? (result as { job?: string }).job ?? null, ok: true, result };
}

function recordOf({ order, verdict }: Decision, job: string | null, reply: string, now: number): CommandRow {
  const { identity, actor, commandId, type, via } = order;
  return {
    id: 0,
    identity,
    bodyHash: bodyHashOf(order),
    actor,
    commandId,
    type,
    job,
    via,
    data: stringifyJson(dataOf(order)),
    replaced: ('replaced' in verdict && verdict.replaced) || null,
    became: ('became' in verdict && verdict.became) || null,
    reply,
    appliedAt: now,
    keptFrom: Math.max(now, sentAtOf(order, now)),
  };
}

/** Who hears of a refused command, where that is not the owner of the job that it names. */
function alertToOf({ content }: Order, { code }: Refusal): Unusable['alertTo'] {
  // Or any team could wake the owner of any job.
  if (code === 'forbidden') return commandsSubject;
  // A result or cancel that its run has overtaken loses nothing.
  return code === 'conflict' && !(content instanceof Refusal) && namesRun(content) ? null : undefined;
}

async function applyBatch(ledger: Ledger, orders: Order[]): Promise<Reply[]> {
  const { transaction, runtime, now } = ledger;
  const decisions = await decide(ledger, orders);
  await ledger.save();
  const records: CommandRow[] = [];
  const unusable: Unusable[] = [];
  const replies = decisions.map((decision) => {
    const { order, verdict, isRecorded } = decision;
    const reply = replyTo(decision);
    const value = stringifyJson(reply);
    const topic = (order.origin && runtime.topics.repliesTo(order.origin.topic)) ?? runtime.topics.replies;
    ledger.publish({ topic, key: reply.job ?? reply.commandId, value });
    if (isRecorded) records.push(recordOf(decision, reply.job, value, now));
    if (verdict instanceof Refusal && order.origin && !order.isReplay) {
      unusable.push({
        message: order.origin,
        job: order.job,
        reason: verdict.message,
        alertTo: alertToOf(order, verdict),
      });
    }
    return reply;
  });
  await commandsTable.insert(transaction, records);
  transaction.afterCommit(() => runtime.metrics.countCommands(replies));
  for (const message of await storeDeadLetters(transaction, runtime.topics, unusable)) ledger.publish(message);
  return replies;
}

/**
 * Applies commands in order, in one transaction with their records, replies and dead letters. Bad input is answered.
 * It rejects only when the database fails, and then may be called again with the same orders.
 */
export function applyCommands(runtime: Runtime, orders: Order[]): Promise<Reply[]> {
  const apply = (batch: Order[]): Promise<Reply[]> =>
    inBatchLedger(runtime, batch, (ledger) => applyBatch(ledger, batch));
  return isolatingFaults(orders, apply, (order, error) => {
    runtime.log.error({ err: error, commandId: order.commandId }, 'A command hit a fault in Belfry');
    const content = refusal('internal', '', `Belfry could not apply this command (${messageOf(error)})`);
    return apply([{ ...order, content, body: null }]);
  });
}
