import { unfinishedStates } from '../../schemas/run.js';
import { callsIn, groupBy } from './attempts.js';
import { judge, longestRecovery, recoveriesIn, rollingKind } from './checker.js';
import { dependencyFaults, startBeforeDependencies } from './dependency-faults.js';
import { fullDisk, type Injector, processFaults, terminate } from './process-faults.js';
import { type System, secretValue } from './system.js';
import { type Dice, diceFrom, eventually, sleep } from './waiting.js';
import { Workload } from './workload.js';

const leastFaultsPerMinute = 7;
const mostMemory = 400 * 2 ** 20;
/** One line for the outage, and one more should the process have been restarted in it. */
const mostLinesPerOutage = 2;

async function inject(system: System, dice: Dice, [kind, injector]: [string, Injector]): Promise<void> {
  const { record } = system;
  const from = Date.now();
  const fault = { kind, from, interrupts: [], ...(await injector(system, dice)), to: Date.now() };
  record.faults.push(fault);
  console.log(
    `${new Date(fault.from).toISOString()} ${kind}${fault.halts ? ` on ${fault.halts}` : ''}, for ${fault.to - fault.from} ms`,
  );
  const hasRecovered = () =>
    record.ledger.slice(-500).some(({ job, plannedAt }) => job === 'tick' && plannedAt >= fault.to);
  // Waits longer than is allowed, so that the checker gets the true figure.
  if (fault.away) await eventually(hasRecovered, 4 * longestRecovery);
  await sleep(dice.between(0, 1000));
}

/** Each fault once in a shuffled order, and more rounds for as long as more are wanted. */
async function runTrack(system: System, dice: Dice, faults: [string, Injector][], wantsMore: () => boolean) {
  for (const fault of dice.shuffled(faults)) await inject(system, dice, fault);
  while (wantsMore()) {
    for (const fault of dice.shuffled(faults)) if (wantsMore()) await inject(system, dice, fault);
  }
}

const rollingRestart: Injector = async (system) => {
  for (const member of system.members) await terminate(system, member);
  return {};
};

async function readRuns({ api }: System, query = '') {
  const runs = [];
  for (let cursor = ''; cursor !== null; ) {
    const { body } = await api.call('GET', `/runs?limit=1000&cursor=${cursor}&${query}`);
    runs.push(...body.items);
    cursor = body.nextCursor;
  }
  return runs;
}

/** Gives the backlog time to drain, and then takes down Belfry's own account. */
async function drain(system: System): Promise<void> {
  const { record, api } = system;
  const isIdle = async () => {
    for (const state of unfinishedStates.filter((each) => each !== 'unconfirmed')) {
      if ((await readRuns(system, `state=${state}`)).length > 0) return false;
    }
    record.runs = await readRuns(system);
    // Commands may still be unread in Kafka.
    return judge(record).violations.lost.length === 0;
  };
  if (!(await eventually(isIdle, 120_000, 2000))) record.runs = await readRuns(system);
  for (const run of record.runs.filter(({ attempt }) => attempt > 1))
    Object.assign(run, (await api.call('GET', `/runs/${run.id}`)).body);
}

function checkProcesses({ members, record }: System): void {
  const complain = (text: string) => record.complaints.push(text);
  if (JSON.stringify(record.runs).includes(secretValue)) complain('A run shows the secret');
  for (const { name, logged, peakMemory } of members) {
    if (peakMemory > mostMemory) complain(`${name} grew to ${peakMemory >> 20} MiB`);
    for (const { text } of logged.filter(
      (line) => line.text.includes(secretValue) || /"level":"error"/.test(line.text),
    )) {
      complain(`${name} logged ${text.slice(0, 500)}`);
    }
    for (const { kind, from, to } of record.faults.filter(({ away }) => away)) {
      const lines = logged.filter(({ at, text }) => at >= from && at <= to && /is failing/.test(text));
      for (const [message, { length }] of groupBy(lines, ({ text }) => JSON.parse(text).msg)) {
        if (length > mostLinesPerOutage) complain(`${name} logged "${message}" ${length} times with ${kind}`);
      }
    }
  }
}

/** Faults of processes and faults of their dependencies go on side by side, so that they also meet. */
export async function runScenario(system: System, seed: number, minutes: number) {
  const { members, kafka, record } = system;
  await startBeforeDependencies(system);
  const measuring = setInterval(() => void Promise.allSettled(members.map((member) => member.measure())), 5000);
  const workload = new Workload(system, diceFrom(seed));
  await workload.start();
  await sleep(5000);
  await inject(system, diceFrom(seed), [rollingKind, rollingRestart]);
  await sleep(3000);
  const deadline = Date.now() + minutes * 60_000;
  const wantsMore = () => Date.now() < deadline || record.faults.length < minutes * leastFaultsPerMinute;
  const ofProcesses = processFaults(system);
  const tracks: [string, Injector][][] = kafka
    ? [ofProcesses, dependencyFaults]
    : [[...ofProcesses, ['full disk', fullDisk]]];
  await Promise.all(tracks.map((faults, index) => runTrack(system, diceFrom(2 * seed + index), faults, wantsMore)));
  await workload.stop();
  await drain(system);
  clearInterval(measuring);
  checkProcesses(system);
  const { counts, violations } = judge(record);
  const took = recoveriesIn(record, callsIn(record))
    .map((recovery) => recovery.took)
    .sort((left, right) => left - right);
  const more = {
    'median recovery of firing, ms': Math.round(took[took.length >> 1] ?? 0),
    'most memory of a process, MiB': Math.max(...members.map(({ peakMemory }) => peakMemory >> 20)),
  };
  return { counts: { ...counts, ...more }, violations };
}
