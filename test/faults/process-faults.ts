import { execFileSync } from 'node:child_process';
import type { Member } from './member.js';
import type { Fault } from './record.js';
import { lease, type System } from './system.js';
import { type Dice, eventually, sleep } from './waiting.js';

/** Brings a fault about and ends it, and says what it may have done. */
export type Injector = (system: System, dice: Dice) => Promise<Partial<Fault>>;

const tenMinutes = 600_000;

/** Waits, a little, for the process to be in the middle of a run. */
async function inMidRun({ record }: System, { name, options }: Member): Promise<void> {
  const isAtWork = () => record.ledger.findLast(({ worker }) => worker === name)?.event === 'start';
  if (options.services.includes('runner')) await eventually(isAtWork, 3000, 10);
}

/** The same for a claim of which some runs have ended and some have not. */
async function inMidClaim(system: System, member: Member): Promise<void> {
  const [{ record }, { name, options }] = [system, member];
  const isHalfDone = () => {
    const own = record.ledger
      .slice(-200)
      .filter(({ worker, job, attempt }) => worker === name && job === 'batch' && attempt === 1);
    const batch = own.filter(({ plannedAt }) => plannedAt === own.at(-1)?.plannedAt);
    const ended = batch.filter(({ event }) => event !== 'start').length;
    return ended > 0 && ended < batch.length - ended;
  };
  if (options.services.includes('runner') && !(await eventually(isHalfDone, 6000, 10))) await inMidRun(system, member);
}

async function kill(member: Member): Promise<Partial<Fault>> {
  const ended = member.end('SIGKILL');
  const from = Date.now();
  await ended;
  await member.start();
  return { from, halts: member.name, interrupts: [member.name] };
}

export async function terminate(system: System, member: Member): Promise<Partial<Fault>> {
  await inMidRun(system, member);
  const code = await member.end('SIGTERM');
  if (code !== 0) system.record.complaints.push(`${member.name} exited with ${code} on SIGTERM`);
  const to = Date.now();
  await member.start();
  return { halts: member.name, from: to };
}

const onMember: Record<string, (system: System, member: Member, dice: Dice) => Promise<Partial<Fault>>> = {
  'kill -9': (system, member) => inMidClaim(system, member).then(() => kill(member)),

  SIGSTOP: async (system, member, dice) => {
    await inMidRun(system, member);
    member.child.kill('SIGSTOP');
    const from = Date.now();
    await sleep(lease + dice.between(2000, 4000));
    member.child.kill('SIGCONT');
    return { from, halts: member.name, interrupts: [member.name] };
  },

  SIGTERM: terminate,
};

/** A process whose clock moves must go on as if it had not. One that starts so must refuse. */
const wrongClock: (typeof onMember)[string] = async (system, member, dice) => {
  const skew = dice.pick([tenMinutes, -tenMinutes]);
  member.child.send(skew);
  await sleep(4000);
  await member.end('SIGTERM');
  const [from, launched] = [Date.now(), member.logged.length];
  member.launch(skew);
  await member.exited;
  if (!member.logged.slice(launched).some(({ text }) => /error: This machine's clock is/.test(text))) {
    system.record.complaints.push(`${member.name} did not refuse to start with its clock ten minutes off`);
  }
  await member.start();
  return { from, halts: member.name };
};

/** No write to a file succeeds, as on a full disk. */
export const fullDisk: Injector = async ({ api, record }) => {
  const limitFiles = (size: string) => execFileSync('prlimit', [`--pid=${api.child.pid}`, `--fsize=${size}:`]);
  limitFiles('1');
  const { status, body } = await api.call('PUT', '/jobs/timer/timers/on-a-full-disk', { in: '1h' });
  if (status !== 503 || !/disk/.test(body.detail))
    record.complaints.push(`A full disk was answered with ${status}: ${body.detail}`);
  await sleep(lease + 2000);
  limitFiles('unlimited');
  return { interrupts: [api.name] };
};

/** Each kind of fault on each kind of process. Which of several schedulers or workers is left to the dice. */
export function processFaults({ members, kafka }: System): [string, Injector][] {
  const faults = Object.entries(kafka ? { ...onMember, 'clock ten minutes off': wrongClock } : onMember);
  const roles = [...new Set(members.map(({ options }) => options.services))];
  return faults.flatMap(([kind, inject]) =>
    roles.map((role): [string, Injector] => [
      kind,
      (system, dice) => inject(system, dice.pick(members.filter(({ options }) => options.services === role)), dice),
    ]),
  );
}
