import type { Contender, Session, Timer } from './contender.js';
import { sleepUntil, until } from './waiting.js';

/** The least quiet between the last of a workload being stored and the first being due. */
const quietTime = 1000;

class TooLate extends Error {}

let trials = 0;

/** One workload on one session. It knows what is planned, and so can tell what was lost or doubled. */
export class Trial<Opened extends Session = Session> {
  readonly planned = new Map<string, number>();
  private readonly name = `t${++trials}`;
  private keys = 0;
  private warming = new Set<string>();

  constructor(
    readonly session: Opened,
    /** How many milliseconds to allow for storing one timer or job. */
    private readonly allowance: number,
  ) {}

  newKey(): string {
    return `${this.name}-${++this.keys}`;
  }

  /** Stores `count` runs that are due from the next whole second that leaves time for it, and gives that second. */
  async plan(count: number, store: (start: number) => Promise<void>): Promise<number> {
    const start = Math.ceil((Date.now() + count * this.allowance + 2 * quietTime) / 1000) * 1000;
    await store(start);
    if (Date.now() > start - quietTime) throw new TooLate();
    await sleepUntil(start - 50);
    return start;
  }

  setTimers(count: number, timeOf: (index: number) => number): Promise<void> {
    const timers = Array.from({ length: count }, (_, index): Timer => ({ key: this.newKey(), at: timeOf(index) }));
    for (const { key, at } of timers) this.planned.set(key, at);
    return this.session.setTimers(timers);
  }

  /** Gives the time by which every outcome was stored. */
  async untilFinished(lastDue: number): Promise<number> {
    await sleepUntil(lastDue);
    await until('the outcomes', () => this.session.hasFinished(this.planned.size));
    return Date.now();
  }

  /** Sees what is planned so far to its end, and leaves it out of the lags. */
  async warmUp(): Promise<void> {
    await this.untilFinished(Date.now());
    this.warming = new Set(this.planned.keys());
  }

  /** Ends the session, and gives the lag of each run. Throws unless each ran once, and none early. */
  async close(): Promise<number[]> {
    const { calls, succeeded } = await this.session.close();
    const lags = new Map(calls.map(({ key, startedAt }) => [key, startedAt - Number(this.planned.get(key))]));
    const faults = {
      lost: [...this.planned.keys()].filter((key) => !lags.has(key)).length,
      doubled: calls.length - lags.size,
      'early or unplanned': [...lags.values()].filter((lag) => !(lag >= 0)).length,
      'not stored': this.planned.size - succeeded,
    };
    if (Object.values(faults).some(Boolean)) throw new Error(`The runs do not add up: ${JSON.stringify(faults)}`);
    return [...lags].flatMap(([key, lag]) => (this.warming.has(key) ? [] : lag));
  }
}

const allowances = new Map<string, number>();

/**
 * Runs a workload on a fresh session, after `warmUp` runs that are not counted. Storing must be over before anything is
 * due; where it was not, the trial is begun again with more time.
 */
export async function runTrial<Opened extends Session, Result>(
  contender: Contender<Opened>,
  warmUp: number,
  workload: (trial: Trial<Opened>) => Promise<Result>,
): Promise<{ result: Result; lags: number[] }> {
  const name = `${contender.name} ${workload.name}`;
  const allowance = allowances.get(name) ?? 0.4;
  const trial = new Trial(await contender.open(), allowance);
  const now = Date.now();
  await trial.setTimers(warmUp, () => now);
  await trial.warmUp();
  try {
    const result = await workload(trial);
    return { result, lags: await trial.close() };
  } catch (error) {
    if (!(error instanceof TooLate)) throw error;
    await trial.session.close();
    allowances.set(name, allowance * 3);
    return runTrial(contender, warmUp, workload);
  }
}
