import type { Change } from '../../schemas/belfry-file.js';
import type { Channel } from '../../schemas/channel.js';
import { deliveryHandler, deliveryJobOf, notifyQueue } from '../../schemas/delivery.js';
import { refusal } from '../../schemas/errors.js';
import type { JobDefinition } from '../../schemas/job.js';
import { stringifyJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import type { Difference } from '../audit/record.js';
import { channelOf, noSuchChannel, readChannelJobs } from '../channels/channels.js';
import { settingsOf } from '../jobs/job-row.js';
import type { Ledger } from '../runs/ledger.js';
import { byWhom } from './context.js';
import { defineJob } from './define-job.js';
import { deleteJob } from './job-commands.js';

/** These carry an id by which a receiver can tell a repeat. The other chats would post twice. */
const safeToRepeat: Channel['type'][] = ['dingtalk', 'mail', 'webhook', 'file'];

/** A channel is stored as the parameters of its job, so each delivery gets it as it stands, with its secrets filled. */
function jobOf(channel: Channel): JobDefinition {
  const { name, type, retry, onUnknown = safeToRepeat.includes(type) ? 'retry' : 'confirm' } = channel;
  const route = { key: deliveryJobOf(name), handler: deliveryHandler, queue: notifyQueue };
  return { ...route, params: channel, timeout: '10m', onUnknown, ...(retry && { retry }) };
}

/** Their jobs must be locked. */
export async function putChannels(
  ledger: Ledger,
  channels: Channel[],
  actor: string,
): Promise<({ channel: Channel; change: Change } & Difference)[]> {
  const changes = [];
  for (const channel of channels) {
    const given = jobOf(channel);
    const existing = ledger.jobs.existing(given.key);
    const replaced = existing && stringifyJson(channelOf(settingsOf(existing)));
    const definition = { given, resolved: given, zoneAssumed: false, ends: new Map() };
    const { change } = await defineJob(ledger, definition, 'replace', { actor, sentAt: ledger.now });
    changes.push({ channel, change, replaced, became: stringifyJson(channel) });
  }
  if (changes.some(({ change }) => change === 'created')) {
    await ledger.jobs.save();
    if ((await readChannelJobs(ledger.transaction)).length > limits.channels) {
      throw refusal('too-large', 'channels', `there may be at most ${limits.channels}; delete some first`);
    }
  }
  return changes;
}

/** Cancels its waiting deliveries. Answers the channel as it was. */
export async function deleteChannel(ledger: Ledger, name: string, actor: string): Promise<Channel> {
  await ledger.jobs.lock([deliveryJobOf(name)], 'update');
  const job = ledger.jobs.existing(deliveryJobOf(name));
  if (!job) throw noSuchChannel(name);
  await deleteJob(ledger, job, byWhom(actor, ledger.now, 'its channel was deleted'));
  return channelOf(settingsOf(job));
}
