import { Refusal, refusal, within } from '../../../schemas/errors.js';
import { callerKey } from '../../../schemas/fields.js';
import { toMillis } from '../../../schemas/time.js';
import type { EventTrigger } from '../../../schemas/trigger.js';
import { evaluateKey, matches } from '../../base/expressions/expression.js';
import type { TopicStart } from '../jobs/event-start.js';
import type { Received } from './dead-letters.js';
import type { BusinessEvent } from './read-event.js';

export type Effect =
  | { kind: 'cancel'; runKey: string }
  | {
      kind: 'run';
      runKey: string;
      dueAt: number;
      input: string;
      traceparent: string | undefined;
      /** For a job with `debounce`: the value of its `by`, and the message's time. */
      debounce: { value: string; sentAt: number } | undefined;
    };

/** Whether a message came after the job joined its topic. The time covers a topic that was made anew. */
export function isSinceJoining({ positions, joinedAt }: TopicStart, message: Received): boolean {
  const { partition, offset, timestamp } = message;
  return offset === null || BigInt(offset) >= BigInt(positions[String(partition)] ?? 0) || timestamp > joinedAt;
}

function keyIn(
  event: BusinessEvent,
  { filter, key }: { filter?: string; key?: string },
  field = 'key',
): string | undefined {
  if (filter && !matches(filter, event.bindings)) return undefined;
  if (!key) return event.naturalKey;
  const runKey = callerKey.safeParse(evaluateKey(field, key, event.bindings)).data;
  if (runKey) return runKey;
  throw refusal('invalid', field, 'must give a whole number, or 1 to 255 characters on one line, but did not here');
}

/** What a message does to a job. Refuses one that cannot be read, or on which an expression fails. */
export function effectsOf(
  trigger: EventTrigger,
  message: Received,
  event: BusinessEvent | Refusal,
  now: number,
): Effect[] {
  if (event instanceof Refusal) throw refusal(event.code, '', `The message ${event.message}`);
  const { topic } = message;
  const timestamp = message.timestamp || now;
  const { cancelOn, delay, from = 'now' } = trigger;
  const effects: Effect[] = [];
  const cancelled = cancelOn?.topic === topic && within('cancelOn', () => keyIn(event, cancelOn));
  if (cancelled) effects.push({ kind: 'cancel', runKey: cancelled });
  const isEarly = timestamp < Date.parse(from);
  const runKey = trigger.topic === topic && !isEarly && keyIn(event, trigger);
  // With no delay, a producer whose clock is ahead must not hold its run back.
  const dueAt = delay ? timestamp + toMillis(delay) : Math.min(timestamp, now);
  if (!runKey) return effects;
  const by = trigger.debounce?.by;
  const value = by ? keyIn(event, { key: by }, 'debounce.by') : '';
  const debounce = trigger.debounce && { value: String(value), sentAt: timestamp };
  effects.push({ kind: 'run', runKey, dueAt, input: event.input, traceparent: event.traceparent, debounce });
  return effects;
}
