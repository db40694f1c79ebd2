import { randomUUID } from 'node:crypto';
import { type Command, envelopeShape, parseCommand } from '../../schemas/command.js';
import { Refusal } from '../../schemas/errors.js';
import { checkDepth, checkSize, checkValueCount, isRecord, readJson, stringifyJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import type { AuditEntry } from '../../schemas/messages.js';
import type { Received } from '../dead-letters/dead-letters.js';
import type { Runtime } from '../runtime/runtime.js';
import { digestOf } from '../store/digest.js';
import { type Definition, prepareDefinition } from './definition.js';

/** `register` leaves a job alone while its definition is that of the last `add`; `create` refuses a key that is taken. */
export type AddMode = 'register' | 'replace' | 'create';

/** A command as it arrived, checked as far as it can be without the database. */
export interface Order {
  commandId: string;
  actor: string;
  identity: string;
  via: AuditEntry['via'];
  /** What could be made out of the envelope, even of a command that is refused. */
  type: string | null;
  job: string | null;
  body: unknown;
  content: Command | Refusal;
  definition?: Definition;
  addMode: AddMode;
  /** Where it came from the bus. */
  origin?: Received;
  /** A person asks for it again, so its earlier refusal does not stand. */
  isReplay?: boolean;
}

type Source = Pick<Order, 'via' | 'origin' | 'addMode' | 'commandId' | 'actor'>;

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}

function labelled(body: unknown, content: Command | Refusal, source: Source): Order {
  const envelope = isRecord(body) ? body : {};
  const read = (name: 'id' | 'actor' | 'type' | 'job'): string | undefined =>
    content instanceof Refusal ? envelopeShape[name].safeParse(envelope[name]).data : content[name];
  const commandId = read('id') ?? source.commandId;
  const actor = read('actor') ?? source.actor;
  const identity = digestOf(actor, commandId);
  const { via, origin, addMode } = source;
  const [type, job] = [read('type') ?? null, read('job') ?? null];
  return { commandId, actor, identity, via, type, job, body, content, addMode, origin };
}

async function prepare(runtime: Runtime, body: unknown, source: Source): Promise<Order> {
  let command: Command;
  try {
    command = parseCommand(body);
  } catch (error) {
    return labelled(body, asRefusal(error), source);
  }
  const order = labelled(body, command, source);
  try {
    if (command.type === 'add')
      order.definition = await prepareDefinition(runtime, { ...command.data, key: command.job });
  } catch (error) {
    order.content = asRefusal(error).under('data');
  }
  return order;
}

/** Of a command that breaks a limit, only the envelope is kept, so that its sender can still be answered. */
function envelopeOf(body: unknown): unknown {
  if (!isRecord(body)) return null;
  const labels = Object.entries(body).filter(([name, value]) => name in envelopeShape && typeof value !== 'object');
  return Object.fromEntries(labels.filter(([, value]) => String(value).length <= limits.keyLength));
}

function overLimit(body: unknown, error: unknown, source: Source): Order {
  const { code, message } = asRefusal(error);
  return labelled(envelopeOf(body), new Refusal(code, [{ field: '', message: `The command ${message}` }]), source);
}

export async function orderFromRequest(
  runtime: Runtime,
  body: unknown,
  { actor, addMode = 'register' }: { actor: string; addMode?: AddMode | undefined },
): Promise<Order> {
  const source: Source = { via: 'http', addMode, actor, commandId: randomUUID() };
  try {
    checkDepth(body);
    checkSize(Buffer.byteLength(stringifyJson(body)), limits.messageBytes);
  } catch (error) {
    return overLimit(body, error, source);
  }
  return prepare(runtime, body, source);
}

function readLeniently(bytes: Buffer | null): unknown {
  try {
    if (!bytes || bytes.length > limits.batchBytes) return null;
    const text = bytes.toString();
    checkValueCount(text);
    return JSON.parse(text);
  } catch {
    return null;
  }
}

export async function orderFromMessage(runtime: Runtime, message: Received): Promise<Order> {
  // The timestamp tells the message from one at the same position of a topic that was made anew.
  const commandId = `${message.partition}:${message.offset}:${message.timestamp}`;
  const source: Source = { via: 'kafka', origin: message, addMode: 'register', actor: 'anonymous', commandId };
  let body: unknown;
  try {
    body = readJson(message.value);
  } catch (error) {
    return overLimit(readLeniently(message.value), error, source);
  }
  return prepare(runtime, body, source);
}
