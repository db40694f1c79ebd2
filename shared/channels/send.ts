import { randomUUID } from 'node:crypto';
import type { Channel } from '../../schemas/channel.js';
import { type Delivery, deliveryJobOf } from '../../schemas/delivery.js';
import { refusal } from '../../schemas/errors.js';
import { stringifyJson } from '../../schemas/json.js';
import type { Destination } from '../../schemas/params.js';
import { settingsOf } from '../jobs/job-row.js';
import { admit } from '../runs/admit.js';
import type { Ledger } from '../runs/ledger.js';
import type { RunRow } from '../runs/run-row.js';
import type { Database } from '../store/store.js';
import { subscribedTo } from '../subscribers/subscribers.js';
import type { RunContext } from '../worker/handler.js';
import { channelOf, readChannelJob } from './channels.js';

/** One delivery for a chat channel, and one for each address of a mail channel, so a bad one holds up nobody. */
export function addressed(
  { name, type, to: usual }: Channel,
  { to, mention }: Omit<Destination, 'channel'>,
): Delivery[] {
  if (type !== 'mail') return [{ mention }];
  const addresses = to ?? usual;
  if (!addresses)
    throw refusal('invalid', 'to', `is required, because the mail channel "${name}" has no "to" of its own`);
  return [...new Set(addresses)].map((address) => ({ to: address }));
}

async function deliveriesTo(database: Database, destination: Destination): Promise<Delivery[]> {
  const channel = channelOf(settingsOf(await readChannelJob(database, destination.channel)));
  const { list, to } = destination;
  if (channel.type !== 'mail' && channel.type !== 'file' && (list || to)) {
    throw refusal('invalid', list ? 'list' : 'to', `is for mail, and "${channel.name}" is a ${channel.type} channel`);
  }
  if (channel.type !== 'mail' || !list) return addressed(channel, destination);
  const named = new Set(to);
  const subscribers = (await subscribedTo(database, list)).filter((address) => !named.has(address));
  return [...addressed(channel, { to: [...named] }), ...subscribers.map((address) => ({ to: address, list }))];
}

export interface Parcel {
  /** Each recipient gets one occasion once, whichever run asks for it. */
  occasion: string;
  /** Left out, the `message` in the run's output is sent. */
  report?: number;
}

/** Answers how many deliveries the destination has. */
export async function spawnDeliveries(
  run: Pick<RunContext, 'spawn'>,
  database: Database,
  destination: Destination,
  { occasion, report }: Parcel,
): Promise<number> {
  const deliveries = await deliveriesTo(database, destination);
  for (const delivery of deliveries) {
    const key = delivery.to ? `${occasion}:${delivery.to}` : occasion;
    run.spawn({ job: deliveryJobOf(destination.channel), key, input: { ...delivery, report } });
  }
  return deliveries.length;
}

/** Makes a delivery that no run spawned. The channel's job must be locked for runs. */
export async function createDelivery(
  ledger: Ledger,
  channel: string,
  purpose: 'alert' | 'test',
  delivery: Delivery,
): Promise<RunRow> {
  const job = ledger.jobs.require(deliveryJobOf(channel));
  const given = { scheduledFor: ledger.now, input: stringifyJson(delivery) };
  const group = ledger.create(job, 'spawn', `${purpose}:${randomUUID()}`, given);
  await admit(ledger, group);
  return group[0];
}
