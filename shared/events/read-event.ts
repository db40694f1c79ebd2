import { randomUUID } from 'node:crypto';
import { asText, isRecord, readJson, stringifyJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import { traceparentIn } from '../../schemas/trace.js';
import type { Received } from '../dead-letters/dead-letters.js';
import { type Bindings, bind } from '../expressions/expression.js';
import { digestOf } from '../store/digest.js';

export interface BusinessEvent {
  /** The payload, as JSON. */
  input: string;
  bindings: Bindings;
  /** The key for a trigger that names none. */
  naturalKey: string;
  traceparent: string | undefined;
}

interface Envelope {
  data: unknown;
  type?: unknown;
  id?: unknown;
  source?: unknown;
  traceparent?: unknown;
}

function openEnvelope({ value, headers }: Received): Envelope {
  const attribute = (name: string): string | undefined => headers[`ce_${name}`] ?? headers[`ce-${name}`];
  if (attribute('specversion')) {
    const data = value?.length ? readJson(value) : null;
    return {
      data,
      type: attribute('type'),
      id: attribute('id'),
      source: attribute('source'),
      traceparent: attribute('traceparent'),
    };
  }
  const body = readJson(value);
  if (!isRecord(body) || !['specversion', 'id', 'source', 'type'].every((name) => name in body)) return { data: body };
  const { type, id, source, traceparent, data = null, data_base64: encoded } = body;
  return {
    type,
    id,
    source,
    traceparent,
    data: typeof encoded === 'string' ? readJson(Buffer.from(encoded, 'base64')) : data,
  };
}

function naturalKeyOf({ source, id }: Envelope, { partition, offset, timestamp, headers }: Received): string {
  const position =
    offset === null ? (headers['idempotency-key'] ?? randomUUID()) : `${partition}:${offset}:${timestamp}`;
  const key = id ? `${asText(source)}#${asText(id)}` : position;
  return key.length <= limits.keyLength && key.isWellFormed() && !/\p{Cc}/u.test(key) ? key : digestOf(key);
}

/** Reads plain JSON, or a CloudEvent in the structured or the binary encoding. Refuses anything else. */
export function readEvent(message: Received): BusinessEvent {
  const envelope = openEnvelope(message);
  const { data, type = '', id = '' } = envelope;
  return {
    input: stringifyJson(data),
    bindings: bind({ data, type: asText(type), id: asText(id), headers: message.headers }),
    naturalKey: naturalKeyOf(envelope, message),
    traceparent: traceparentIn(message.headers.traceparent, envelope.traceparent),
  };
}
