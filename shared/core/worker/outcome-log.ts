import type { Logger } from '../../base/logging/logger.js';
import type { AttemptReport } from '../runs/attempt-report.js';

const period = 60_000;
// These two bound both the lines and the memory of a period, however many runs fail and however their causes differ.
const mostCausesPerJob = 5;
const mostJobs = 100;

interface About {
  job: string;
  runId: number;
  attempt: number;
  traceparent: string | undefined;
  cause?: string;
}

interface Repeats {
  count: number;
  latest?: About;
}

/** Without the ids and times by which one cause differs from run to run. A status is short enough to stay. */
function patternOf(cause = ''): string {
  return cause
    .slice(0, 200)
    .replace(/[\w.:-]{4,}/g, (word) => (/\d/.test(word) && !/^\d{3}:$/.test(word) ? '#' : word));
}

/** One kind of line. It is written once for each job and cause in a period, and the rest are counted. */
class RepeatedLine {
  private readonly jobs = new Map<string, Repeats & { patterns: Set<string> }>();
  private others: Repeats = { count: 0 };
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly log: Logger,
    private readonly level: 'info' | 'warn',
    private readonly words: { one: string; more: string },
  ) {}

  write(about: About): void {
    this.timer ??= setTimeout(() => this.summarise(), period).unref();
    if (!this.jobs.has(about.job) && this.jobs.size < mostJobs)
      this.jobs.set(about.job, { count: 0, patterns: new Set() });
    const job = this.jobs.get(about.job);
    const pattern = patternOf(about.cause);
    if (job && !job.patterns.has(pattern) && job.patterns.size < mostCausesPerJob) {
      job.patterns.add(pattern);
      this.log[this.level](about, this.words.one);
      return;
    }
    const repeats = job ?? this.others;
    repeats.count++;
    repeats.latest = about;
    this.log.debug(about, this.words.one);
  }

  summarise(): void {
    const { log, level, words, others } = this;
    for (const [job, { count, latest }] of this.jobs) if (latest) log[level]({ job, count, latest }, words.more);
    if (others.latest) log[level](others, `${words.more}, of other jobs`);
    this.jobs.clear();
    this.others = { count: 0 };
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}

/** Tells the process log how attempts ended. A target that is down costs a few lines a minute, not one for each run. */
export class OutcomeLog {
  private readonly failures: RepeatedLine;
  private readonly refusals: RepeatedLine;

  constructor(private readonly log: Logger) {
    this.failures = new RepeatedLine(log, 'warn', { one: 'An attempt failed', more: 'More attempts failed' });
    this.refusals = new RepeatedLine(log, 'info', {
      one: 'An outcome was refused, because its run had moved on',
      more: 'More outcomes were refused',
    });
  }

  note({ job, runId, attempt, traceparent, outcome }: AttemptReport, accepted: boolean): void {
    if (!outcome || outcome.kind === 'handed-over' || outcome.kind === 'deferred') return;
    const about = { job, runId, attempt, traceparent: traceparent ?? undefined };
    if (!accepted) this.refusals.write(about);
    else if (outcome.kind === 'succeeded') this.log.debug(about, 'An attempt succeeded');
    else this.failures.write({ ...about, cause: outcome.error });
  }

  /** Writes what has only been counted so far. */
  flush(): void {
    this.failures.summarise();
    this.refusals.summarise();
  }
}
