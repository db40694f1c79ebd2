import type { Change } from '../../../schemas/belfry-file.js';
import type { Channel } from '../../../schemas/channel.js';
import { deliveryHandler, deliveryJobOf, notifyQueue } from '../../../schemas/delivery.js';
import { refusal } from '../../../schemas/errors.js';
import type { JobDefinition } from '../../../schemas/job.js';
import { stringifyJson } from '../../../schemas/json.js';
import { limits } from '../../../schemas/limits.js';
import type { Difference } from '../../core/commands/audit-event.js';
import { byWhom } from '../../core/commands/context.js';
import { defineJob } from '../../core/commands/define-job.js';
import { deleteJob } from '../../core/commands/job-commands.js';
import { settingsOf } from '../../core/jobs/job-row.js';
import type { UnitOfWork } from '../../core/runs/unit-of-work.js';
import { channelOf, noSuchChannel, readChannelJobs } from './channels.js';
import { typeOfChannel } from './types/all.js';

/** A channel is stored as the parameters of its job, so each delivery gets it as it stands, with its secrets filled. */
function jobOf(channel: Channel): JobDefinition {
  const { name, retry, onUnknown = typeOfChannel(channel).onUnknown ?? 'confirm' } = channel;
  const route = { key: deliveryJobOf(name), handler: deliveryHandler, queue: notifyQueue };
  return { ...route, params: channel, timeout: '10m', onUnknown, ...(retry && { retry }) };
}

/** Their jobs must be locked. */
export async function putChannels(
  unit: UnitOfWork,
  channels: Channel[],
  actor: string,
): Promise<({ channel: Channel; change: Change } & Difference)[]> {
  const changes = [];
  for (const channel of channels) {
    const given = jobOf(channel);
    const existing = unit.jobs.existing(given.key);
    const replaced = existing && stringifyJson(channelOf(settingsOf(existing)));
    const definition = { given, resolved: given, zoneAssumed: false, ends: new Map() };
    const { change } = await defineJob(unit, definition, 'replace', { actor, sentAt: unit.now });
    changes.push({ channel, change, replaced, became: stringifyJson(channel) });
  }
  if (changes.some(({ change }) => change === 'created')) {
    await unit.jobs.save();
    if ((await readChannelJobs(unit.transaction)).length > limits.channels) {
      throw refusal('too-large', 'channels', `there may be at most ${limits.channels}; delete some first`);
    }
  }
  return changes;
}

/** Cancels its waiting deliveries. Returns the channel as it was. */
export async function deleteChannel(unit: UnitOfWork, name: string, actor: string): Promise<Channel> {
  await unit.jobs.lock([deliveryJobOf(name)], 'update');
  const job = unit.jobs.existing(deliveryJobOf(name));
  if (!job) throw noSuchChannel(name);
  await deleteJob(unit, job, byWhom(actor, unit.now, 'its channel was deleted'));
  return channelOf(settingsOf(job));
}
