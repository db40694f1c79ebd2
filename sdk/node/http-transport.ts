import { z } from 'zod';
import { type Reply, replySchema } from '../../schemas/command.js';
import type { Api } from './api.js';
import { DeliveryError } from './delivery-error.js';
import type { OutgoingCommand, Transport } from './transport.js';

const repliesSchema = z.array(replySchema);

export class HttpTransport implements Transport {
  constructor(private readonly api: Api) {}

  async send(commands: OutgoingCommand[], signal: AbortSignal): Promise<Reply[]> {
    const body = Buffer.from(`[${commands.map(({ json }) => json).join(',')}]`);
    const replies = repliesSchema.safeParse(await this.api.request('POST', '/commands', { body, signal })).data;
    if (replies?.length === commands.length) return replies;
    throw new DeliveryError('unexpected', `${this.api.url} did not reply to each command; check the address`);
  }

  async close(): Promise<void> {}
}
