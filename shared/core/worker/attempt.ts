import { parseJson } from '../../../schemas/json.js';
import type { LogLevel } from '../../../schemas/run.js';
import { toMillis } from '../../../schemas/time.js';
import { Secrets } from '../../base/secrets.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Handler, RunContext, SpawnRequest } from '../handlers/handler.js';
import { PermanentError } from '../handlers/handler.js';
import { descriptorOf } from '../handlers/registry.js';
import type { AttemptReport } from '../runs/attempt-report.js';
import type { Claim } from '../runs/claim.js';
import type { AlsoStore, Outcome } from '../runs/finish.js';
import { AttemptLog } from './attempt-log.js';
import { identityOf } from './identity.js';
import { outcomeOfReturn, outcomeOfThrow } from './outcome.js';
import { previousRun } from './previous.js';
import { RateUse } from './rate-use.js';
import { Spawns } from './spawns.js';

// A longer delay overflows Node's timers, which then fire at once.
const longestTimer = 2 ** 31 - 1;

const attemptKey = Symbol('attempt');

function onUse(name: keyof RunContext, make: (context: RunContext) => unknown): PropertyDescriptor {
  return {
    enumerable: true,
    configurable: true,
    get(this: RunContext) {
      return make(this);
    },
    set(this: RunContext, value: unknown) {
      Object.defineProperty(this, name, { value, writable: true });
    },
  };
}

/** The members that cost most to make. Many handlers use neither. */
const madeOnUse = {
  idempotencyKey: onUse('idempotencyKey', (context) => identityOf(attemptOf(context).claim.run).idempotencyKey),
  signal: onUse('signal', (context) => attemptOf(context).signal),
};

/** What the built-in handlers may know of their attempt, beyond what users' handlers are promised. */
export function attemptOf(
  context: RunContext,
): Pick<Attempt, 'claim' | 'secrets' | 'alsoStore' | 'hasTimedOut' | 'signal' | 'rates' | 'isTargetUnseen'> {
  const attempt = (context as { [attemptKey]?: Attempt })[attemptKey];
  if (!attempt) throw new Error('This handler was called outside a worker');
  return attempt;
}

/** One call of a handler. Its outcome is the first of: what the handler returns or throws, and an abort. */
export class Attempt {
  readonly runId: number;
  readonly attempt: number;
  readonly secrets: Secrets;
  readonly decided: Promise<Outcome>;
  /** If it counts in any. */
  readonly rates: RateUse | undefined;
  /** Whether the outcome is known. The handler may still be at work, if it ignores its signal. */
  isDecided = false;
  hasTimedOut = false;
  /** While this is set, an outcome says nothing to the job's breaker. */
  isTargetUnseen = false;
  alsoStore: AlsoStore | undefined;
  private decide: (outcome: Outcome) => void = () => {};
  private timer: NodeJS.Timeout | undefined;
  private controller: AbortController | undefined;
  private readonly log: AttemptLog;

  constructor(
    private readonly runtime: Runtime,
    readonly claim: Claim,
    claimedAt: number,
    onEntry: (attempt: Attempt) => void,
  ) {
    this.runId = claim.run.id;
    this.attempt = claim.run.attempt;
    this.secrets = new Secrets(runtime.settings.secrets);
    this.log = new AttemptLog(this.secrets, () => onEntry(this));
    this.rates = claim.limits.some(({ kind }) => kind === 'rate') ? new RateUse(claim, claimedAt) : undefined;
    if (this.rates?.hasNews) onEntry(this);
    this.decided = new Promise((resolve) => {
      this.decide = (outcome) => {
        if (!this.isDecided) this.rates?.end();
        this.isDecided = true;
        clearTimeout(this.timer);
        resolve(this.isTargetUnseen ? Object.assign(outcome, { target: 'unseen' }) : outcome);
      };
    });
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  /** Resolves when the handler has really returned, and never rejects. */
  async run(handler: Handler): Promise<void> {
    if (this.isDecided) return;
    const spawns = new Spawns(this.claim.run, this.secrets);
    this.abortAfter(toMillis(this.claim.settings.timeout));
    try {
      this.requireWholeInput();
      const value: unknown = await handler(this.context(spawns));
      const outcome = outcomeOfReturn(value, [...spawns.list], this.secrets);
      if (outcome.kind === 'succeeded') outcome.alsoStore = this.alsoStore;
      this.decide(outcome);
    } catch (thrown) {
      this.decide(outcomeOfThrow(thrown, this.secrets));
    }
  }

  abort(cause: string): void {
    if (this.isDecided) return;
    this.decide({ kind: 'unknown', error: cause, target: this.hasTimedOut ? 'failing' : 'unseen' });
    this.controller ??= new AbortController();
    this.controller.abort(new Error(cause));
  }

  /** What has been logged since the last report. */
  report(outcome?: Outcome): AttemptReport {
    const { lines, progress } = this.log.take();
    const { job, traceparent } = this.claim.run;
    const { runId, attempt, claim } = this;
    return { runId, job, traceparent, attempt, claim, lines, progress, outcome, rateMove: this.rates?.take() };
  }

  private requireWholeInput(): void {
    const { run, settings } = this.claim;
    if (!run.inputFault || descriptorOf(settings)?.usesInput?.(settings, run.source) === false) return;
    const fix = 'Pass on a reference in place of that data, and start again from the run that gave it';
    throw new PermanentError(`The handler was not started, because its input is not whole: ${run.inputFault}. ${fix}`);
  }

  private abortAfter(delay: number): void {
    const onTime = (): void => {
      this.hasTimedOut = delay <= longestTimer;
      if (this.hasTimedOut) this.abort(`The attempt timed out after ${this.claim.settings.timeout}`);
      else this.abortAfter(delay - longestTimer);
    };
    this.timer = setTimeout(onTime, Math.min(delay, longestTimer));
  }

  private context(spawns: Spawns): RunContext {
    const { run, settings } = this.claim;
    const context = {
      id: String(run.id),
      job: run.job,
      key: run.runKey,
      scheduledFor: new Date(run.scheduledFor),
      attempt: run.attempt,
      shard: run.shard,
      shards: run.shards,
      source: run.source,
      traceparent: run.traceparent ?? undefined,
      params: descriptorOf(settings)?.fillsOwnSecrets ? settings.params : this.secrets.fill(settings.params),
      input: parseJson(run.input ?? 'null'),
      log: (message: unknown, level?: LogLevel) => this.log.log(message, level),
      progress: (value: unknown) => this.log.showProgress(value),
      spawn: (request: SpawnRequest) => spawns.add(request),
      previous: () => previousRun(this.runtime.store, run),
    };
    return Object.defineProperties(
      Object.defineProperty(context, attemptKey, { value: this }),
      madeOnUse,
    ) as RunContext;
  }
}
