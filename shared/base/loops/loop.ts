import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from '../logging/logger.js';
import { Outage } from '../logging/outage.js';

const pauseAfterFault = 500;

/** Repeats a step, one at a time and through any fault. The step answers how many milliseconds to rest. */
export class Loop {
  private readonly outage: Outage;
  private stopping = false;
  private finished: Promise<void> | undefined;
  /** The earliest wake asked for since the current step began. */
  private wakeAt = Number.POSITIVE_INFINITY;
  private rearm: (() => void) | undefined;

  constructor(
    name: string,
    log: Logger,
    private readonly step: () => Promise<number>,
  ) {
    this.outage = new Outage(log, name);
  }

  start(): this {
    this.finished ??= this.repeat();
    return this;
  }

  /** Ends the current rest, or the coming one, within `delay`. */
  wake(delay = 0): void {
    const at = performance.now() + delay;
    if (at >= this.wakeAt) return;
    this.wakeAt = at;
    this.rearm?.();
  }

  /** Lets the current step finish. */
  async stop(): Promise<void> {
    this.stopping = true;
    this.wake();
    await this.finished;
  }

  private async repeat(): Promise<void> {
    while (!this.stopping) {
      this.wakeAt = Number.POSITIVE_INFINITY;
      try {
        this.wake(await this.step());
        this.outage.recovered();
      } catch (error) {
        this.outage.failed(error);
        this.wakeAt = performance.now() + pauseAfterFault;
      }
      if (!this.stopping) await this.rest();
    }
  }

  private async rest(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.rearm = () => {
        clearTimeout(timer);
        const left = this.wakeAt - performance.now();
        if (left <= 0) resolve();
        else if (Number.isFinite(left)) timer = setTimeout(resolve, Math.ceil(left));
      };
      this.rearm();
    });
    this.rearm = undefined;
    // SQLite never yields, so a busy loop would otherwise starve timers and sockets.
    await nextTurn();
  }
}
