import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toIso } from '../../../schemas/time.js';
import type { Claim } from '../../../shared/core/runs/claim.js';
import { fireAhead } from '../../../shared/core/runs/fire.js';
import { findLaneGroups } from '../../../shared/core/runs/queue/heads.js';
import { isFinal } from '../../../shared/core/runs/transitions.js';
import { sql } from '../../../shared/platform/store/sql.js';
import { clustered } from '../../support/mode.js';
import { failed, failedForGood, Rig, succeeded, unknown } from '../../support/rig.js';

/** Long enough for slots to be made ahead of time. */
const period = 20_000;
const lease = 30_000;
const outcomes = { succeeded: succeeded(), failed, failedForGood, unknown };

const policies = fc.record({
  overlap: fc.constantFrom('skip', 'queue', 'replace', 'allow'),
  misfire: fc.constantFrom('once', 'skip', 'all'),
  onUnknown: fc.constantFrom('retry', 'confirm', 'fail'),
  shards: fc.constantFrom(1, 2),
});
const key = fc.constantFrom('x', 'y', 'z');
/** The values of `by` that a run may have. */
const valueBy: Record<string, (run: Claim['run']) => unknown> = {
  key: ({ runKey }) => runKey,
  'size(key)': ({ runKey }) => runKey.length,
};
const by = fc.constantFrom(undefined, ...Object.keys(valueBy));
const rateLength = 15_000;
const rule = fc.option(fc.record({ limit: fc.constantFrom(1, 2), by }), { nil: undefined, freq: 2 });
const flows = fc.oneof(fc.constant({}), fc.record({ concurrency: rule, rate: rule, fairBy: by }));
type Rule = { limit: number; by: string | undefined };
type Flow = { concurrency?: Rule; rate?: Rule; fairBy?: string };
const step = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(fc.constant('pass'), fc.constantFrom(100, 4000, 10_000, period, 35_000, 95_000)) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('ahead')) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('drift'), fc.constantFrom(500, 6000, 15_000)) },
  { weight: 4, arbitrary: fc.tuple(fc.constant('claim'), fc.integer({ min: 1, max: 3 })) },
  { weight: 4, arbitrary: fc.tuple(fc.constant('report'), fc.nat(3), fc.constantFrom(...Object.keys(outcomes))) },
  { weight: 2, arbitrary: fc.tuple(fc.constantFrom('timer', 'cancelTimer', 'run'), key) },
  { weight: 2, arbitrary: fc.tuple(fc.constantFrom('stop', 'start', 'start', 'add', 'add', 'remove')) },
  { weight: 1, arbitrary: fc.tuple(fc.constant('limit'), flows) },
);

/** What a user can tell from outside: what was acknowledged, and what was handed to workers. */
class Model {
  private state: 'deleted' | 'stopped' | 'active' = 'deleted';
  private readonly dueSlots: number[] = [];
  private readonly keys = new Set<string>();
  /** Each attempt that was handed out, the latest first. One that is `open` still owns its run. */
  private readonly attempts: { claim: Claim; at: number; ending: string; flow: Flow }[] = [];
  private readonly cancelledInTime = new Set<string>();

  constructor(
    private readonly rig: Rig,
    private readonly job: string,
    private readonly policy: { overlap: string; onUnknown: string; shards: number },
    private flow: Flow,
  ) {}

  async add() {
    const definition = { handler: this.job, trigger: { cron: '*/20 * * * * *' }, retry: { delays: ['5s', '20s'] } };
    const rate = this.flow.rate && { ...this.flow.rate, limit: `${this.flow.rate.limit}/${rateLength / 1000}s` };
    await this.rig.add(this.job, { ...definition, ...this.policy, ...this.flow, rate });
    if (this.state === 'deleted') this.state = 'active';
  }

  limit(flow: Flow) {
    this.flow = flow;
    return this.add();
  }

  stop = () => this.change('stop', 'stopped');
  start = () => this.change('start', 'active');
  remove = () => this.change('delete', 'deleted');

  async timer(key: string) {
    if ((await this.rig.try('timer', this.job, { key, in: '5s' })).ok) this.keys.add(`timer ${key}`);
  }

  async cancelTimer(key: string) {
    if (!(await this.rig.try('cancel-timer', this.job, { key })).ok) return;
    this.keys.add(`timer ${key}`);
    if (!this.attempts.some(({ claim }) => nameOf(claim) === `timer ${key}`)) this.cancelledInTime.add(`timer ${key}`);
  }

  async run(key: string) {
    if ((await this.rig.try('run', this.job, { key })).ok) this.keys.add(`manual ${key}`);
  }

  ahead = () => fireAhead(this.rig.runtime);

  /** Time passes, and no scheduler looks. */
  drift(millis: number) {
    const from = this.rig.now;
    this.rig.now += millis;
    for (let slot = from - (from % period) + period; slot <= this.rig.now; slot += period) {
      if (this.state === 'active') this.dueSlots.push(slot);
    }
  }

  async pass(millis: number) {
    this.drift(millis);
    await this.rig.pass('0ms');
    for (const attempt of this.open()) if (attempt.at + lease <= this.rig.now) attempt.ending = 'unknown';
    const overdue = (await this.rig.runs(this.job, { state: 'running' })).filter(
      ({ startedAt }) => Date.parse(String(startedAt)) + lease <= this.rig.now,
    );
    expect(overdue, 'G4: no run outlives its lease').toEqual([]);
  }

  async claim(room: number) {
    const claims = await this.rig.claim(room, [`default/${this.job}`]);
    if (this.state !== 'active') expect(claims, 'G6: nothing starts after a stop or delete').toEqual([]);
    for (const claim of claims) {
      const { run } = claim;
      const earlier = this.attempts.filter((each) => nameOf(each.claim) === nameOf(claim));
      const [last] = earlier.filter((each) => each.claim.run.shard === run.shard);
      const mayFollow = [undefined, 'failed', ...(this.policy.onUnknown === 'retry' ? ['unknown'] : [])];
      expect(mayFollow, 'G3: only the policy starts another attempt').toContain(last?.ending);
      expect(run.attempt, 'G2: a key has one run').toBe((last?.claim.run.attempt ?? 0) + 1);
      expect(run.attempt, 'G3: within the budget').toBeLessThanOrEqual(3);
      expect(run.scheduledFor, 'G3: one planned time').toBe(last?.claim.run.scheduledFor ?? run.scheduledFor);
      expect(run.scheduledFor, 'G5: never early').toBeLessThanOrEqual(this.rig.now);
      expect(this.cancelledInTime, 'a cancel wins until the claim').not.toContain(nameOf(claim));
      if (['skip', 'queue'].includes(this.policy.overlap)) {
        expect(
          this.open().filter((each) => nameOf(each.claim) !== nameOf(claim)),
          'no overlap',
        ).toEqual([]);
      }
      this.attempts.unshift({ claim, at: this.rig.now, ending: 'open', flow: this.flow });
      this.checkLimits(claim);
    }
    return claims;
  }

  /** Any recent attempt may report, however stale it is, and more than once. */
  async report(index: number, outcome: string) {
    const attempt = this.attempts[index];
    if (!attempt) return;
    const [accepted] = await this.rig.finish(attempt.claim, outcomes[outcome]);
    const isLatest = this.attempts.find(({ claim }) => claim.run.id === attempt.claim.run.id) === attempt;
    if (!isLatest || !['open', 'unknown'].includes(attempt.ending)) expect(accepted, 'G3: stale result').toBe(false);
    if (attempt.ending === 'open' && this.policy.overlap !== 'replace') expect(accepted, 'G3: its owner').toBe(true);
    if (accepted) attempt.ending = outcome;
  }

  /** With the job started and the workers well, everything must come to an end that can be seen. */
  async checkAtRest() {
    await this.add();
    await this.start();
    await this.rig.send('cron', this.job, { cron: '0 0 1 1 *' });
    this.state = 'active';
    const dueSlots = [...this.dueSlots];
    const isAtRest = async () => (await this.rig.runs(this.job)).every(isFinal);
    // A rate needs a round for each of its windows.
    for (let round = 0; round < 3 || (this.flow.rate && round < 150 && !(await isAtRest())); round++) {
      await this.pass(lease);
      for (const { id } of await this.rig.runs(this.job, { state: 'unconfirmed' })) {
        await this.rig.send('result', undefined, { runId: id, outcome: 'succeeded' });
      }
      // A claim may only park a lane, or move runs to the lanes of their keys.
      const hasDueLane = async () =>
        (await findLaneGroups(this.rig.runtime.store, [`default/${this.job}`])).some(
          ({ first }) => first <= this.rig.now,
        );
      for (let idle = 0; await hasDueLane(); idle++) {
        expect(idle, 'claims come to an end').toBeLessThan(300);
        if ((await this.claim(1)).length > 0) await this.report(0, 'succeeded');
      }
    }
    const runs = await this.rig.runs(this.job);
    expect(
      runs.filter((run) => !isFinal(run)),
      'G4: nothing is stuck',
    ).toEqual([]);
    expect(await this.rig.runtime.store.rows(sql`SELECT * FROM belfry_places`), 'no place is left').toEqual([]);
    const firstShards = runs.filter(({ shard }) => shard === 0);
    const slots = firstShards.filter(({ source }) => source === 'slot').flatMap(({ key }) => slotsOf(key));
    expect(slots.sort(), 'G2 and G4: each due slot is on record once').toEqual(dueSlots.map(toIso));
    const keys = firstShards.filter(({ source }) => source !== 'slot').map(({ source, key }) => `${source} ${key}`);
    expect(keys.sort(), 'G2: each key is on record once').toEqual([...this.keys].sort());
  }

  /** A limit counts the attempts that started under a limit of its kind with the same `by`. */
  private checkLimits({ run }: Claim) {
    // An attempt that `replace` has cancelled ends unseen.
    const underWay =
      this.policy.overlap === 'replace' ? this.open().filter(({ claim }) => claim.run === run) : this.open();
    const recent = this.attempts.filter(({ at }) => at >= this.rig.now - rateLength);
    for (const [kind, attempts] of [
      ['concurrency', underWay],
      ['rate', recent],
    ] as const) {
      const rule = this.flow[kind];
      if (!rule) continue;
      const value = valueBy[rule.by ?? ''] ?? (() => '');
      const counted = attempts.filter(
        ({ claim, flow }) => flow[kind] && flow[kind].by === rule.by && value(claim.run) === value(run),
      );
      expect(counted.length, `within its ${kind}`).toBeLessThanOrEqual(rule.limit);
    }
  }

  private open() {
    return this.attempts.filter(({ ending }) => ending === 'open');
  }

  private async change(command: string, state: Model['state']) {
    const { ok } = await this.rig.try(command, this.job);
    expect(ok).toBe(this.state !== 'deleted');
    if (ok) this.state = state;
  }
}

function nameOf({ run }: Claim): string {
  return `${run.source} ${run.runKey}`;
}

function slotsOf(key: string): string[] {
  const [first, last = first] = key.split('/').map(Date.parse);
  return Array.from({ length: (last - first) / period + 1 }, (_, index) => toIso(first + index * period));
}

it('keeps its guarantees and limits through random commands, outcomes and steps of the clock', {
  timeout: 600_000,
}, async () => {
  const rig = await Rig.open({ now: '2027-03-01T00:00:00.001Z' });
  let jobs = 0;
  const property = fc.asyncProperty(
    policies,
    flows,
    fc.array(step, { minLength: 20, maxLength: 50 }),
    async (policy, flow, steps) => {
      const job = `job-${jobs++}`;
      const model = new Model(rig, job, policy, flow);
      try {
        await model.add();
        for (const [name, ...given] of steps) await model[name](...given);
        await model.checkAtRest();
      } finally {
        await rig.try('delete', job);
      }
    },
  );
  const { MODEL_SEED = 20270301, MODEL_RUNS = clustered ? 20 : 100 } = process.env;
  await fc.assert(property, { seed: Number(MODEL_SEED), numRuns: Number(MODEL_RUNS) });
});
