import { messageOf } from '../../../schemas/errors.js';
import type { Logger } from './logger.js';

/** A server counts as back after this long, since work that has nothing to send it succeeds all through an outage. */
const quietTime = 15_000;

/** For each process, what has been reported as failing, and the timer that will report its recovery. */
const reported = new WeakMap<Logger, Map<string, NodeJS.Timeout | undefined>>();

/** A fault with one topic is not Kafka's, and must not hide a later one that is. */
function serverAtFault(words: string): string | undefined {
  return /does not exist|authoriz|too.large/i.test(words)
    ? undefined
    : /\b(?:MySQL|SQLite|Redis|Kafka)\b/.exec(words)?.[0];
}

/**
 * Logs that something is failing once, and that it works again once, however often it is tried between. All that fail
 * because of one server share those two lines.
 */
export class Outage {
  private readonly failing: Map<string, NodeJS.Timeout | undefined>;
  private culprit: string | undefined;

  constructor(
    private readonly log: Logger,
    private readonly subject: string,
  ) {
    this.failing = reported.get(log) ?? new Map();
    reported.set(log, this.failing);
  }

  failed(error: unknown): void {
    const cause = messageOf(error);
    const culprit = serverAtFault(`${cause} ${this.subject}`) ?? this.subject;
    if (culprit !== this.culprit) this.recovered();
    this.culprit = culprit;
    if (!this.failing.has(culprit))
      this.log.warn({ cause, work: this.subject }, `${culprit} is failing; will keep trying`);
    clearTimeout(this.failing.get(culprit));
    this.failing.set(culprit, undefined);
  }

  recovered(): void {
    const { culprit, failing } = this;
    this.culprit = undefined;
    if (culprit === undefined || !failing.has(culprit) || failing.get(culprit)) return;
    const announce = (): void => {
      failing.delete(culprit);
      this.log.info(`${culprit} works again`);
    };
    if (culprit === this.subject) announce();
    else failing.set(culprit, setTimeout(announce, quietTime).unref());
  }
}
