import type { Channel } from '../../schemas/channel.js';
import { withheld } from '../../schemas/delivery.js';
import { messageOf } from '../../schemas/errors.js';
import { channelOf } from '../../shared/channels/channels.js';
import { storeReports } from '../../shared/runs/report.js';
import type { Runtime } from '../../shared/runtime/runtime.js';
import type { Store } from '../../shared/store/store.js';
import { attemptOf } from '../../shared/worker/attempt.js';
import { Deferral, type Handler, type RunContext } from '../../shared/worker/handler.js';
import { afterFault } from './after-fault.js';
import type { Fault } from './channels/driver.js';
import { sendPart } from './channels/drivers.js';
import { letterOf } from './letter.js';
import type { Outlet, Outlets } from './outlets.js';

/** The database's time, run on by this process's clock: once a message has left, nothing may fail for want of the time. */
async function startClock(store: Store): Promise<() => number> {
  const askedAt = performance.now();
  const now = await store.now();
  return () => now + Math.ceil(performance.now() - askedAt);
}

/** The channel with its secrets filled. A secret that is missing is the channel's fault, and every send fails with it. */
function filledChannel(run: RunContext): { channel: Channel; fault?: Fault } {
  try {
    return { channel: attemptOf(run).secrets.fill(run.params) as Channel };
  } catch (error) {
    return { channel: run.params as Channel, fault: { kind: 'channel', cause: messageOf(error) } };
  }
}

async function sendParts(runtime: Runtime, outlet: Outlet, run: RunContext, started: () => void): Promise<unknown> {
  const { claim, secrets } = attemptOf(run);
  const { channel, fault: unusable } = filledChannel(run);
  const letter = await letterOf(runtime, run, channel);
  if (!letter) return withheld;
  const { driver, breaker, rate } = outlet;
  const parts = driver.render(letter);
  const { arrived = 0 } = JSON.parse(claim.run.progress ?? '{}') as { arrived?: number };
  for (let index = arrived; index < parts.length; index++) {
    run.signal.throwIfAborted();
    const id = `${run.id}/${run.attempt}/${index}`;
    const clock = await startClock(runtime.store);
    const hasPlace = await rate.take(id, clock());
    started();
    if (!hasPlace) return new Deferral("It waits for the channel's rate.");
    const sent = await breaker.pass(id, clock, async () => {
      const fault = unusable ?? (await sendPart(driver, parts[index], letter, run.signal));
      return fault && { ...fault, cause: secrets.redact(fault.cause) };
    });
    await (sent ? rate.ended(id, clock()) : rate.giveBack(id, clock()));
    if (!sent) return new Deferral("It waits for the channel's breaker.");
    const { fault, isProbe } = sent;
    if (fault) {
      const cause = parts.length > 1 ? `Part ${index + 1} of ${parts.length}: ${fault.cause}` : fault.cause;
      return afterFault(runtime.store, claim, outlet, { fault: { ...fault, cause }, isProbe, now: clock() });
    }
    if (index + 1 < parts.length) await noteArrival(runtime, run, { arrived: index + 1, of: parts.length });
  }
  if (parts.length > 1) run.progress({ arrived: parts.length, of: parts.length });
  return { parts: parts.length };
}

/** Stored before the next part leaves, and again with the outcome should that fail. */
async function noteArrival(runtime: Runtime, run: RunContext, progress: object): Promise<void> {
  run.progress(progress);
  await storeReports(runtime, [
    { runId: Number(run.id), job: run.job, attempt: run.attempt, progress: JSON.stringify(progress) },
  ]);
}

/** Sends one message to one destination. */
export function deliverHandler(runtime: Runtime, outlets: Outlets): Handler {
  return async (run) => {
    const outlet = outlets.of(channelOf(attemptOf(run).claim.settings));
    let isStarting = true;
    const started = (): void => {
      if (isStarting) outlet.starting--;
      isStarting = false;
    };
    outlet.busy++;
    outlet.starting++;
    try {
      return await sendParts(runtime, outlet, run, started);
    } finally {
      started();
      outlet.busy--;
    }
  };
}
