import type { Channel } from '../../schemas/channel.js';
import { deliverySchema, type Message, messageSchema, purposeOf } from '../../schemas/delivery.js';
import { isRecord, parseJson } from '../../schemas/json.js';
import { messageOfReport, readReportRow } from '../../shared/reports/reports.js';
import { type RunRow, runsTable } from '../../shared/runs/run-row.js';
import type { Runtime } from '../../shared/runtime/runtime.js';
import { digestOf } from '../../shared/store/digest.js';
import type { Store } from '../../shared/store/store.js';
import { findSubscriber } from '../../shared/subscribers/subscribers.js';
import { unsubscribePath, unsubscribeToken } from '../../shared/subscribers/unsubscribe-token.js';
import { attemptOf } from '../../shared/worker/attempt.js';
import { PermanentError, type RunContext } from '../../shared/worker/handler.js';
import { readChecked, refusalsArePermanent } from '../../shared/worker/params.js';
import type { Letter } from './channels/driver.js';

/** A message is stored once, however many get it. */
async function storedMessage(store: Store, { parentId }: RunRow, report: number | undefined): Promise<Message> {
  if (report) return messageOfReport(await refusalsArePermanent('report', readReportRow(store, report)));
  const [parent] = await runsTable.selectByKeys(store, [parentId ?? 0], { payloads: true });
  if (!parent) throw new PermanentError('The run that built this message is older than the history that is kept');
  const output = parseJson(parent.output ?? 'null');
  return readChecked('message', messageSchema, isRecord(output) ? output.message : undefined);
}

/** What a delivery is to send; nothing if its subscriber has left meanwhile. */
export async function letterOf({ store, settings }: Runtime, run: RunContext): Promise<Letter | undefined> {
  const row = attemptOf(run).claim.run;
  const { message, report, to, list, mention = [] } = readChecked('input', deliverySchema, run.input);
  const subscriber = list && to ? await findSubscriber(store, list, to) : undefined;
  if (list && subscriber?.state !== 'subscribed') return undefined;
  const { publicUrl } = settings;
  if (subscriber && !publicUrl) run.log('It has no unsubscribe link, because BELFRY_PUBLIC_URL is not set', 'warn');
  return {
    // With the time, since another Belfry may give a delivery the same name, and mailboxes merge equal ids.
    id: digestOf(run.idempotencyKey, row.scheduledFor),
    createdAt: run.scheduledFor,
    isAlert: purposeOf(row) === 'alert',
    message: message ?? (await storedMessage(store, row, report)),
    channel: run.params as Channel,
    mention,
    traceparent: run.traceparent,
    to: to ? { name: subscriber?.name ?? '', address: to } : undefined,
    unsubscribeUrl:
      subscriber && publicUrl && `${publicUrl}${unsubscribePath}/${await unsubscribeToken(store, subscriber)}`,
  };
}
