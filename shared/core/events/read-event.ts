import { randomUUID } from 'node:crypto';
import { refusal } from '../../../schemas/errors.js';
import { asText, isRecord, readJson, stringifyJson } from '../../../schemas/json.js';
import { limits } from '../../../schemas/limits.js';
import { traceparentIn } from '../../../schemas/trace.js';
import { overEvents } from '../../base/expressions/expression.js';
import type { Bindings } from '../../base/expressions/language.js';
import { hashOf } from '../../base/hash.js';
import type { Received } from './dead-letters.js';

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

const requiredAttributes = ['specversion', 'id', 'source', 'type'];
const structuredJson = 'application/cloudevents+json';

/** HTTP's binding quotes and percent-encodes an attribute. One from a sender that does neither is left as it is. */
function decodeHttpAttribute(text: string): string {
  const unquoted = /^".*"$/.test(text) ? text.slice(1, -1).replace(/\\(.)/g, '$1') : text;
  try {
    return decodeURIComponent(unquoted);
  } catch {
    return unquoted;
  }
}

function headerAttribute({ headers, offset }: Received, name: string): string | undefined {
  const dashed = headers[`ce-${name}`];
  return headers[`ce_${name}`] ?? (dashed && offset === null ? decodeHttpAttribute(dashed) : dashed);
}

function isStructured(body: unknown): body is Record<string, unknown> {
  return isRecord(body) && requiredAttributes.every((name) => name in body);
}

function readDeclaredStructured({ value }: Received, mediaType: string): Envelope {
  if (mediaType !== structuredJson && mediaType !== 'application/cloudevents') {
    throw refusal('invalid', '', `is a batch, or is not in JSON; send one event in each message, as ${structuredJson}`);
  }
  const body = readJson(value);
  if (isStructured(body)) return openStructured(body);
  const missing = requiredAttributes.filter((name) => !(isRecord(body) && name in body)).join(' or ');
  throw refusal('invalid', '', `is sent as ${structuredJson} but has no ${missing}; fix it, or its content-type`);
}

function openEnvelope(message: Received): Envelope {
  const { value, headers } = message;
  const mediaType = headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  if (mediaType?.startsWith('application/cloudevents')) return readDeclaredStructured(message, mediaType);

  const attribute = (name: string): string | undefined => headerAttribute(message, name);
  const hasAttributes = Boolean(attribute('specversion'));
  const body = hasAttributes && !value?.length ? null : readJson(value);
  // Some senders repeat an envelope's attributes as headers, and leave out its content type. If the two differ, it is a
  // binary event whose data is another event.
  const agrees = (name: string, inBody: unknown): boolean => [undefined, asText(inBody)].includes(attribute(name));
  if (isStructured(body) && (!hasAttributes || ['id', 'source', 'type'].every((name) => agrees(name, body[name])))) {
    return openStructured({ traceparent: attribute('traceparent'), ...body });
  }
  if (!hasAttributes) return { data: body };
  const [type, id, source, traceparent] = ['type', 'id', 'source', 'traceparent'].map(attribute);
  return { data: body, type, id, source, traceparent };
}

function openStructured(body: Record<string, unknown>): Envelope {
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
  return key.length <= limits.keyLength && key.isWellFormed() && !/\p{Cc}/u.test(key) ? key : hashOf(key);
}

/** Reads plain JSON, or a CloudEvent in the structured or the binary encoding. Refuses anything else. */
export function readEvent(message: Received): BusinessEvent {
  const envelope = openEnvelope(message);
  const { data, type = '', id = '' } = envelope;
  return {
    input: stringifyJson(data),
    bindings: overEvents.bind({ data, type: asText(type), id: asText(id), headers: message.headers }),
    naturalKey: naturalKeyOf(envelope, message),
    traceparent: traceparentIn(message.headers.traceparent, envelope.traceparent),
  };
}
