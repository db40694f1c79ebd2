import { messageOf } from '../../schemas/errors.js';
import type { Logger } from './logger.js';

/** Logs that something is failing once, and that it works again once, however often it is tried between. */
export class Outage {
  private failing = false;

  constructor(
    private readonly log: Logger,
    private readonly subject: string,
  ) {}

  failed(error: unknown): void {
    if (!this.failing) this.log.warn({ cause: messageOf(error) }, `${this.subject} is failing; will keep trying`);
    this.failing = true;
  }

  recovered(): void {
    if (this.failing) this.log.info(`${this.subject} works again`);
    this.failing = false;
  }
}
