import type { Channel } from '../../../schemas/channel.js';
import { withheld } from '../../../schemas/delivery.js';
import { messageOf } from '../../../schemas/errors.js';
import type { LoadedHandler } from '../../core/handlers/descriptor.js';
import { Deferral, type Handler, type RunContext } from '../../core/handlers/handler.js';
import { storeReports } from '../../core/runs/attempt-report.js';
import { attemptOf } from '../../core/worker/attempt.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import type { Store } from '../../platform/store/store.js';
import { channelOf } from '../channels/channels.js';
import type { Fault } from '../channels/sending/driver.js';
import { sendPart } from './drivers.js';
import { afterFault } from './failed-send.js';
import { outgoingOf } from './outgoing.js';
import { type ChannelSender, ChannelSenders } from './senders.js';

/** Reads the database's time once, so that no later read can fail after a message has been sent. */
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

async function sendParts(
  runtime: Runtime,
  sender: ChannelSender,
  run: RunContext,
  started: () => void,
): Promise<unknown> {
  const { claim, secrets } = attemptOf(run);
  const { channel, fault: unusable } = filledChannel(run);
  const outgoing = await outgoingOf(runtime, run, channel);
  if (!outgoing) return withheld;
  const { driver, breaker, rate } = sender;
  const parts = driver.render(outgoing);
  const { arrived = 0 } = JSON.parse(claim.run.progress ?? '{}') as { arrived?: number };
  for (let index = arrived; index < parts.length; index++) {
    run.signal.throwIfAborted();
    const id = `${run.id}/${run.attempt}/${index}`;
    const clock = await startClock(runtime.store);
    const isWithinRate = await rate.take(id, clock());
    started();
    if (!isWithinRate) return new Deferral("It waits for the channel's rate.");
    const sent = await breaker.pass(id, clock, async () => {
      const fault = unusable ?? (await sendPart(driver, parts[index], outgoing, run.signal));
      return fault && { ...fault, cause: secrets.redact(fault.cause) };
    });
    await (sent ? rate.ended(id, clock()) : rate.giveBack(id, clock()));
    if (!sent) return new Deferral("It waits for the channel's breaker.");
    const { fault, isProbe } = sent;
    if (fault) {
      const cause = parts.length > 1 ? `Part ${index + 1} of ${parts.length}: ${fault.cause}` : fault.cause;
      return afterFault(runtime.store, claim, sender, { fault: { ...fault, cause }, isProbe, now: clock() });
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
function deliverHandler(runtime: Runtime, senders: ChannelSenders): Handler {
  return async (run) => {
    const sender = senders.of(channelOf(attemptOf(run).claim.settings));
    let isStarting = true;
    const started = (): void => {
      if (isStarting) sender.starting--;
      isStarting = false;
    };
    sender.busy++;
    sender.starting++;
    try {
      return await sendParts(runtime, sender, run, started);
    } finally {
      started();
      sender.busy--;
    }
  };
}

export function createHandler(runtime: Runtime): LoadedHandler {
  const senders = new ChannelSenders(runtime);
  return {
    run: deliverHandler(runtime, senders),
    pace: (due, room) => senders.pace(due, room),
    close: () => senders.close(),
  };
}
