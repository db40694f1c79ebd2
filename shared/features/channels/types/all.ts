import type { ChannelType } from '../../../../schemas/channel.js';
import { OutboundClient } from '../../../platform/outbound/client.js';
import { createDial } from '../../../platform/outbound/dial.js';
import { OutboundError } from '../../../platform/outbound/outbound-error.js';
import type { Runtime } from '../../../platform/runtime/runtime.js';
import type { Driver, Fault, Outgoing } from '../sending/driver.js';
import { postingWith } from '../sending/http.js';
import { dingtalk } from './dingtalk.js';
import { feishu } from './feishu.js';
import { file } from './file.js';
import { mail } from './mail/driver.js';
import { slack } from './slack.js';
import { webhook } from './webhook.js';
import { wecom } from './wecom.js';

export type Drivers = Record<ChannelType, Driver>;

export function createDrivers({ outbound, dataFolder }: Pick<Runtime['settings'], 'outbound' | 'dataFolder'>): Drivers {
  const dial = createDial(outbound);
  const post = postingWith(new OutboundClient(dial));
  return {
    dingtalk: dingtalk(post),
    mail: mail(dial),
    feishu: feishu(post),
    wecom: wecom(post),
    slack: slack(post),
    webhook: webhook(post),
    file: file(dataFolder),
  };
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
