import { z } from 'zod';
import type { Channel, channelFields } from '../../../schemas/channel.js';
import { channelName, channelShape, channelStatusShape } from '../../../schemas/channel.js';
import { choice, fields } from '../../../schemas/fields.js';
import { urlFault } from './sending/channel-type.js';
import { channelTypes, typeOfChannel } from './types/all.js';

const ofTypes = Object.fromEntries(channelTypes.flatMap(({ fields: own = {} }) => Object.entries(own)));
const shape = {
  type: choice(channelTypes.map(({ name }) => name) as [string]),
  ...channelShape,
  ...(ofTypes as typeof channelFields),
};

function checkChannel(
  { name = '', ...given }: Omit<Channel, 'name'> & { name?: string },
  context: z.RefinementCtx,
): void {
  const channel = { name, ...given };
  const type = typeOfChannel(channel);
  const faults = type.check?.(channel) ?? { url: urlFault(channel.url) };
  for (const field of Object.keys(ofTypes).filter((each) => each in channel && !type.fields?.[each])) {
    const takers = channelTypes.filter((each) => each.fields?.[field]).map((each) => each.name);
    faults[field] = `is only for ${takers.join(', ')}; remove it`;
  }
  for (const [field, message] of Object.entries(faults)) {
    if (message) context.addIssue({ code: 'custom', path: [field], message });
  }
}

export const channelSchema = fields({ name: channelName, ...shape }).superRefine(checkChannel);
export const channelBodySchema = fields({ name: channelName.optional(), ...shape }).superRefine(checkChannel);
export const channelStatusSchema = z.object({ name: channelName, ...shape, ...channelStatusShape });
