import type { Addressee, Channel } from '../../../schemas/channel.js';
import { deliveryJobOf } from '../../../schemas/delivery.js';
import type { JobSettings } from '../../../schemas/job.js';
import type { Incident } from './incident.js';

/** Who hears of an incident: its owner, and once it has escalated the second channel too. */
export function addresseesOf(
  incident: Incident,
  { escalate, to, mention, channel: own }: NonNullable<JobSettings['owner']> = {},
  { channels, alertChannel }: { channels: ReadonlyMap<string, Channel>; alertChannel: string | undefined },
): Addressee[] {
  const isReachable = (addressee: Addressee): boolean => {
    const channel = channels.get(addressee.channel);
    return channel !== undefined && (channel.type !== 'mail' || Boolean((addressee.to ?? channel.to)?.length));
  };
  const usual = [own, alertChannel].map((channel = '') => ({ channel, to, mention })).filter(isReachable);
  const fallback = (escalate ? [escalate] : []).filter(isReachable);
  // An alert about a failing channel goes to that channel only if there is no other.
  const isOther = ({ channel }: Addressee): boolean => deliveryJobOf(channel) !== incident.job;
  const first = [...usual, ...(incident.sender ? fallback : [])].find(isOther) ?? usual[0];
  const escalated = incident.escalation === 'none' ? [] : fallback.filter((addressee) => addressee !== first);
  return [...(first ? [first] : []), ...escalated];
}
