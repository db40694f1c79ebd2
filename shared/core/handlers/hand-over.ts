import type { PublishParams } from '../../../schemas/handlers.js';
import { toMillis } from '../../../schemas/time.js';
import { HandOver } from './handler.js';

/** The hand-over that a job's parameters ask for, if any. */
export function handOverFor({ awaitResult, heartbeatTimeout }: Omit<PublishParams, 'topic'>): HandOver | undefined {
  if (!awaitResult) return undefined;
  return new HandOver(heartbeatTimeout ? toMillis(heartbeatTimeout) : undefined);
}
