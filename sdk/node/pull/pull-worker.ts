import { once } from 'node:events';
import { Worker as Thread } from 'node:worker_threads';
import type { ClaimedRun } from '../../../schemas/attempts.js';
import { parseJson, stringifyJson } from '../../../schemas/json.js';
import { toMillis } from '../../../schemas/time.js';
import { allWithin } from '../../../shared/base/deadline.js';
import { backOff } from '../../../shared/base/loops/backoff.js';
import type { Handler } from '../../../shared/core/handlers/handler.js';
import type { CheckedOffer } from '../../../shared/core/worker/start-worker.js';
import type { Service } from '../../../shared/platform/runtime/runtime.js';
import { type Environment, readEnvironment, readSecrets } from '../../../shared/platform/runtime/settings.js';
import { Api } from '../api.js';
import { isOutage } from '../delivery-error.js';
import type { Server } from '../options.js';
import { HandlerCall, type Host } from './handler-call.js';
import { attemptId, type Ending, type FromThread, type ThreadOptions, type ToThread } from './messages.js';
import { StartPermits } from './start-permits.js';

/** At shutdown, how long aborted handlers get to return, and then the server to take the last results. */
const timeToReturn = 3000;
const timeToReport = 1500;
const notStarted: Ending = { outcome: 'aborted', error: 'The attempt was over before its handler could start' };

/** Calls the handlers. A thread of its own speaks to the server, so a handler that computes for long loses no lease. */
export class PullWorker {
  // Private at run time too, so that logging a worker logs no token and no secret.
  readonly #options: ThreadOptions;
  readonly #host: Host;
  private readonly api: Api;
  private readonly grace: number;
  private readonly calls = new Map<string, { call: HandlerCall; returned: Promise<void> }>();
  private readonly endings: [id: string, json: string][] = [];
  private thread: Thread | undefined;

  constructor(
    server: Server,
    private readonly offer: CheckedOffer,
    environment: Environment,
  ) {
    const { BELFRY_LOG_LEVEL: logLevel, BELFRY_SHUTDOWN_GRACE: grace } = readEnvironment(environment);
    this.#options = { ...server, ...offer, handlers: Object.keys(offer.handlers), logLevel };
    this.#host = {
      secrets: readSecrets(environment),
      onEntries: (run, entries) => this.post({ type: 'entries', id: attemptId(run), ...entries }),
      previous: (run, signal) => this.read('previous', run, signal),
      spawned: (run, signal, cursor) => this.read('spawned', run, signal, { cursor }),
    };
    this.api = new Api(server.url, server.token);
    this.grace = toMillis(grace);
  }

  /** Resolves once the server has answered, or `stopping` has aborted. Rejects if the server refuses this worker. */
  async open(stopping: AbortSignal): Promise<Service> {
    // The program's own flags, such as --input-type, need not suit this file.
    const thread = new Thread(new URL('./thread.js', import.meta.url), { workerData: this.#options, execArgv: [] });
    this.thread = thread;
    thread.on('message', (message: FromThread) => this.receive(message));
    const first = await Promise.race([this.next('ready'), this.next('refused'), once(stopping, 'abort')]);
    if (!('message' in first)) return { stop: () => this.stop(thread) };
    await thread.terminate();
    throw new Error(first.message);
  }

  private async stop(thread: Thread): Promise<void> {
    const graceEndsAt = performance.now() + this.grace;
    const graceLeft = (): number => Math.max(graceEndsAt - performance.now(), 0);
    const returned = (): Promise<void>[] => [...this.calls.values()].map((each) => each.returned);
    this.post({ type: 'drain', grace: this.grace });
    await this.next('drained');
    await allWithin(returned(), graceLeft());
    const cause = 'The worker shut down before the handler finished';
    for (const { call } of this.calls.values()) call.abort(cause);
    await allWithin(returned(), timeToReturn);
    for (const [id, { call }] of this.calls)
      this.end(id, { outcome: 'aborted', error: call.abort(cause), stillRunning: true });
    this.postEndings();
    this.post({ type: 'close', patience: Math.max(graceLeft(), timeToReport) });
    await once(thread, 'exit');
  }

  private next(type: FromThread['type']): Promise<FromThread> {
    return new Promise((resolve) => {
      this.thread?.on('message', (message: FromThread) => message.type === type && resolve(message));
    });
  }

  private post(message: ToThread): void {
    this.thread?.postMessage(message);
  }

  private receive(message: FromThread): void {
    if (message.type === 'abort') this.calls.get(message.id)?.call.abort(message.cause);
    if (message.type !== 'runs') return;
    const permits = new StartPermits(message.deadlines);
    for (const [index, run] of (parseJson(message.json) as ClaimedRun[]).entries()) {
      const [id, call] = [attemptId(run), new HandlerCall(run, this.#host)];
      const handler = this.offer.handlers[run.handler] as Handler;
      const ended = permits.allows(index) ? call.start(handler) : Promise.resolve(notStarted);
      this.calls.set(id, { call, returned: ended.then((ending) => this.end(id, ending)) });
    }
  }

  private end(id: string, ending: Ending): void {
    if (!this.calls.delete(id)) return;
    // Those that end together go in one message.
    if (this.endings.push([id, stringifyJson(ending)]) === 1) process.nextTick(() => this.postEndings());
  }

  private postEndings(): void {
    if (this.endings.length > 0) this.post({ type: 'endings', endings: this.endings.splice(0) });
  }

  private async read<Answer>(
    call: string,
    { runId, attempt }: ClaimedRun,
    signal: AbortSignal,
    more = {},
  ): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.api.post<Answer>(`/attempts/${call}`, { worker: this.offer.name, runId, attempt, ...more });
      } catch (error) {
        if (!isOutage(error) || signal.aborted) throw error;
        await backOff(failures, signal);
      }
    }
  }
}
