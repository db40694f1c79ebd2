import { onTestFinished } from 'vitest';
import type { Channel } from '../../../../schemas/channel.js';
import { asTitle, renderLines } from '../../../../shared/base/templates/markup.js';
import type { Outgoing } from '../../../../shared/features/channels/sending/driver.js';
import { createDrivers, sendPart } from '../../../../shared/features/deliveries/drivers.js';

export function drivers(dataFolder = '') {
  return createDrivers({ outbound: { allow: [], deny: [] }, dataFolder });
}

/** A message whose title is `input`, and whose text is the template filled with it. */
export function outgoing(
  channel: Partial<Channel>,
  template: string,
  input: unknown = 'Hello',
  more: Partial<Outgoing> = {},
): Outgoing {
  return {
    id: 'abc123',
    createdAt: new Date(0),
    isAlert: false,
    message: { title: asTitle(String(input)), lines: renderLines(template, { scope: { input }, timezone: 'UTC' }) },
    channel: { name: 'c', type: 'file', ...channel },
    mention: [],
    ...more,
  };
}

export function sender(dataFolder?: string) {
  const all = drivers(dataFolder);
  onTestFinished(() => all.get('mail').close?.());
  return (channel: object, more = {}, title = 'Hello') => {
    const given = outgoing(channel, 'Text', title, more);
    const driver = all.get(given.channel.type);
    return sendPart(driver, driver.render(given)[0], given, new AbortController().signal);
  };
}
