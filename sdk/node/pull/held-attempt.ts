import type { ClaimedRun, Heartbeat } from '../../../schemas/attempts.js';
import { parseJson } from '../../../schemas/json.js';
import type { Ending, Entries } from './messages.js';
import type { StartPermits } from './start-permits.js';

/** The share of a lease after which a handler is aborted, if no heartbeat has got through. */
const abortAfter = 0.8;

/** An attempt from its claim until the server has taken its result. */
export class HeldAttempt {
  /** Once its handler has returned. */
  ending: Ending | undefined;
  /** Whether a heartbeat's answer has said so. */
  isCancelled = false;
  /** Roughly what it adds to a request. */
  bytes = 0;
  private isAborted = false;
  private lines: Entries['lines'] = [];
  private logOffset = 0;
  private progress: string | undefined;

  constructor(
    readonly run: Pick<ClaimedRun, 'runId' | 'attempt' | 'job' | 'traceparent' | 'leaseMs'>,
    /** When its lease began at the earliest, by this process's monotonic clock. */
    public renewedAt: number,
    /** Until when its result may wait for others, by the same clock. */
    readonly gatherUntil: number,
    readonly onEnd: () => void,
    private readonly permit: { permits: StartPermits; index: number },
  ) {
    this.renew(renewedAt);
  }

  get lapsesAt(): number {
    return this.renewedAt + this.run.leaseMs * abortAfter;
  }

  get hasEntries(): boolean {
    return this.lines.length > 0 || this.progress !== undefined;
  }

  renew(askedAt: number): void {
    this.renewedAt = askedAt;
    if (!this.isAborted) this.permit.permits.allowUntil(this.permit.index, this.lapsesAt);
  }

  forbidStart(): void {
    this.isAborted = true;
    this.permit.permits.revoke(this.permit.index);
  }

  add({ lines, progress }: Entries): void {
    this.lines.push(...lines);
    this.progress = progress ?? this.progress;
    this.weigh(lines);
  }

  end(json: string): void {
    this.ending = parseJson(json) as Ending;
    this.bytes += Buffer.byteLength(json);
    this.onEnd();
  }

  /** With all that the server has not confirmed. `confirm` is for when it has. */
  report(): { heartbeat: Heartbeat; confirm(): void } {
    const { run, lines, logOffset, progress } = this;
    const heartbeat: Heartbeat = { runId: run.runId, attempt: run.attempt };
    if (lines.length > 0) Object.assign(heartbeat, { logs: [...lines], logOffset });
    if (progress !== undefined) heartbeat.progress = parseJson(progress);
    const confirm = (): void => {
      const confirmed = lines.splice(0, heartbeat.logs?.length ?? 0);
      this.logOffset += confirmed.length;
      this.weigh(confirmed, -1);
      if (this.progress === progress) this.progress = undefined;
    };
    return { heartbeat, confirm };
  }

  dropEntries(): void {
    this.weigh(this.lines, -1);
    this.lines = [];
    this.progress = undefined;
  }

  private weigh(lines: Entries['lines'], sign = 1): void {
    for (const { line } of lines) this.bytes += sign * (Buffer.byteLength(line) + 30);
  }
}
