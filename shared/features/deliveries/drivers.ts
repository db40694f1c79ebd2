import { OutboundClient } from '../../platform/outbound/client.js';
import { createDial } from '../../platform/outbound/dial.js';
import { OutboundError } from '../../platform/outbound/outbound-error.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Driver, Fault, Outgoing } from '../channels/sending/driver.js';
import { postingWith } from '../channels/sending/http.js';
import { channelTypes } from '../channels/types/all.js';

/** By type of channel. */
export function createDrivers({
  outbound,
  dataFolder,
}: Pick<Runtime['settings'], 'outbound' | 'dataFolder'>): Map<string, Driver> {
  const dial = createDial(outbound);
  const context = { dial, post: postingWith(new OutboundClient(dial)), dataFolder };
  return new Map(channelTypes.map((type) => [type.name, type.createDriver(context)]));
}

const faultByStage = { refused: 'channel', unsent: 'transient', sent: 'unknown' } as const;

export async function sendPart(
  driver: Driver,
  part: unknown,
  outgoing: Outgoing,
  signal: AbortSignal,
): Promise<Fault | undefined> {
  try {
    return driver.classify(await driver.send(part, outgoing, signal));
  } catch (error) {
    if (error instanceof OutboundError) return { kind: faultByStage[error.stage], cause: error.message };
    throw error;
  }
}
