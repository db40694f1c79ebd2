import { createRequire } from 'node:module';
import type { Broker } from 'kafkajs';

export interface Decoder {
  canReadInt64(): boolean;
  readInt8(): number;
  readInt16(): number;
  readInt32(): number;
  readInt64(): bigint;
  readString(): string;
  readBytes(): Buffer | null;
  readArray<Item>(read: () => Item): Item[];
}

export const Decoder: new (bytes: Buffer) => Decoder = createRequire(import.meta.url)(
  'kafkajs/src/protocol/decoder.js',
);

/** How kafkajs reads the answer to a request. Its `parse` rejects for the first error code, and drops the rest. */
interface ResponseReader {
  decode(bytes: Buffer): Promise<unknown>;
  parse(decoded: unknown): Promise<unknown>;
}

type Protocol = (args: unknown) => {
  request: { apiVersion: number; encode(): Promise<unknown> };
  response: ResponseReader;
};

/**
 * A view of a broker that reads answers in another way, and may write requests with `encode`. It reaches into kafkajs, whose version is pinned for that
 * reason, but changes nothing that another user of kafkajs in the process would see.
 */
export function readingWith<Kind extends Broker>(
  broker: Kind,
  override: (usual: ResponseReader, version: number) => Partial<ResponseReader>,
  encode?: (version: number) => unknown,
): Kind {
  const lookupRequest =
    (...api: unknown[]): Protocol =>
    (args) => {
      const usual = (broker as Kind & { lookupRequest(...api: unknown[]): Protocol }).lookupRequest(...api)(args);
      const { request, response } = usual;
      return {
        ...usual,
        request: { ...request, encode: async () => encode?.(request.apiVersion) ?? request.encode() },
        response: { ...response, ...override(response, request.apiVersion) },
      };
    };
  return Object.assign(Object.create(broker), { lookupRequest });
}
