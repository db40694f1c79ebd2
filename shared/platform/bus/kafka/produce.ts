import { createRequire } from 'node:module';
import type { OutgoingMessage } from '../bus.js';
import { layout } from './record-batches.js';

// kafkajs makes several buffers for each record, which takes longer than all else that a message costs.

interface Encoder {
  writeInt16(value: number): Encoder;
  writeInt32(value: number): Encoder;
  writeString(value: string | null): Encoder;
  writeBytes(value: Buffer): Encoder;
}

const require = createRequire(import.meta.url);
const Encoder: new () => Encoder = require('kafkajs/src/protocol/encoder.js');
const crc32c: (bytes: Buffer) => number = require('kafkajs/src/protocol/recordBatch/crc32C/index.js');

const crcAt = layout.magic + 1;

/** Of a number from -1 up, which Kafka doubles to make room for the sign. */
function varintSize(value: number): number {
  return value < 64 ? 1 : Math.ceil((33 - Math.clz32(value)) / 7);
}

/** With its length. Null is -1. */
function textSize(text: string | undefined): number {
  const length = text === undefined ? 0 : Buffer.byteLength(text);
  return varintSize(length) + length;
}

function recordSize({ key, value, headers = {} }: OutgoingMessage, index: number): number {
  const pairs = Object.entries(headers);
  let size = 2 + varintSize(index) + textSize(key) + textSize(value) + varintSize(pairs.length);
  for (const [name, text] of pairs) size += textSize(name) + textSize(text);
  return size;
}

/** An uncompressed batch with no producer id, whose records all have one time. */
export function encodeBatch(messages: OutgoingMessage[], time: number): Buffer {
  const sizes = messages.map(recordSize);
  const bytes = Buffer.alloc(sizes.reduce<number>((total, size) => total + varintSize(size) + size, layout.records));
  let at: number = layout.records;
  const putVarint = (value: number): void => {
    let rest = value < 0 ? 1 : value * 2;
    for (; rest > 0x7f; rest >>>= 7) bytes[at++] = (rest & 0x7f) | 0x80;
    bytes[at++] = rest;
  };
  const putText = (text: string | undefined): void => {
    putVarint(text === undefined ? -1 : Buffer.byteLength(text));
    if (text) at += bytes.write(text, at);
  };
  for (const [index, { key, value, headers = {} }] of messages.entries()) {
    putVarint(sizes[index] as number);
    // Its attributes, and its time after the batch's, are 0.
    at += 2;
    putVarint(index);
    putText(key);
    putText(value);
    const pairs = Object.entries(headers);
    putVarint(pairs.length);
    for (const [name, text] of pairs) {
      putText(name);
      putText(text);
    }
  }
  bytes.writeInt32BE(bytes.length - layout.afterLength, layout.length);
  bytes.writeInt8(2, layout.magic);
  bytes.writeInt32BE(messages.length - 1, layout.lastOffsetDelta);
  for (const field of [layout.baseTimestamp, layout.maxTimestamp]) bytes.writeBigInt64BE(BigInt(time), field);
  // The producer's id, epoch and sequence are -1.
  bytes.fill(0xff, layout.producerId, layout.count);
  bytes.writeInt32BE(messages.length, layout.count);
  bytes.writeUInt32BE(crc32c(bytes.subarray(layout.attributes)) >>> 0, crcAt);
  return bytes;
}

export interface Produce {
  acks: number;
  timeout: number;
  topic: string;
  partitions: { partition: number; messages: OutgoingMessage[] }[];
}

/** The body of versions 3 to 8 of the request. */
export function encodeProduce({ acks, timeout, topic, partitions }: Produce): Encoder {
  const body = new Encoder().writeString(null).writeInt16(acks).writeInt32(timeout);
  body.writeInt32(1).writeString(topic).writeInt32(partitions.length);
  for (const { partition, messages } of partitions)
    body.writeInt32(partition).writeBytes(encodeBatch(messages, Date.now()));
  return body;
}
