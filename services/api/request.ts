import type { FastifyRequest } from 'fastify';
import { Refusal, refusal } from '../../schemas/errors.js';
import { readJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';

// Each item of a batch is held to the usual depth by itself, so that one bad item refuses no other.
const batchDepth = 1000;
const timeParameters = ['at', 'from', 'to'];

export function bytesOf({ body }: FastifyRequest): Buffer | null {
  return (body as Buffer | undefined) ?? null;
}

export function readBody(request: FastifyRequest, isBatch = false): unknown {
  const bytes = bytesOf(request);
  try {
    return bytes?.length ? readJson(bytes, isBatch ? { maxBytes: limits.batchBytes, maxDepth: batchDepth } : {}) : {};
  } catch (error) {
    throw error instanceof Refusal ? refusal(error.code, '', `The body ${error.message}`) : error;
  }
}

export function readQuery({ query }: FastifyRequest): Record<string, unknown> {
  // A form or a template leaves an unused filter empty.
  const given = Object.entries(query as object).filter(([, value]) => value !== '');
  // The plus sign of a time's offset, typed as it is, arrives as a space.
  const repaired = (name: string, value: unknown): unknown =>
    typeof value === 'string' && timeParameters.includes(name) ? value.replace(/(?<=:[\d.]+) (?=[\d:]+$)/, '+') : value;
  return Object.fromEntries(given.map(([name, value]) => [name, repaired(name, value)]));
}

/** Without the credentials, since an event's headers are stored. */
export function readHeaders({ headers }: FastifyRequest): Record<string, string> {
  const harmless = Object.entries(headers).filter(([name]) => !/authorization|cookie/.test(name));
  return Object.fromEntries(harmless.map(([name, value]) => [name, String(value)]));
}
