import type { Channel } from '../../../schemas/channel.js';
import { Refusal, refusal } from '../../../schemas/errors.js';
import { destinationsOf, type JobDefinition } from '../../../schemas/job.js';
import { settingsOf } from '../../core/jobs/job-row.js';
import type { Database } from '../../platform/store/store.js';
import { subscribedTo } from '../subscribers/subscribers.js';
import { channelOf, readChannelJob } from './channels.js';

/** A destination as it is stored, or as it is parsed. */
type Named = Partial<Record<'channel' | 'list' | 'to' | 'attach', unknown>>;

export function lacksRecipient({ name }: Channel): Refusal {
  return refusal('invalid', 'to', `is required, because the mail channel "${name}" has no "to" of its own`);
}

/** Answers the destination's channel, or refuses with why nothing can go to it. */
export async function checkDestination(database: Database, destination: Named): Promise<Channel> {
  const channel = channelOf(settingsOf(await readChannelJob(database, String(destination.channel))));
  const { name, type } = channel;
  const { list, to } = destination;
  if (type === 'mail') {
    if (list) await subscribedTo(database, String(list));
    else if (!to && !channel.to) throw lacksRecipient(channel);
  } else if (type !== 'file') {
    // A file channel stands in for mail in a trial, so it takes these too.
    const field = (['list', 'to', 'attach'] as const).find((each) => [destination[each] ?? []].flat().length > 0);
    if (field) throw refusal('invalid', field, `is for mail, and "${name}" is a ${type} channel`);
  }
  return channel;
}

/** A sentence for each destination of the job that nothing can go to. */
export async function destinationWarnings(database: Database, definition: JobDefinition): Promise<string[]> {
  const warnings: string[] = [];
  for (const [index, destination] of destinationsOf(definition).entries()) {
    await checkDestination(database, destination).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      const field = definition.handler === 'notify' ? 'params' : `params.deliver.${index}`;
      warnings.push(`A destination gets nothing (${error.under(field).message}).`);
    });
  }
  return warnings;
}
