import { buffer } from 'node:stream/consumers';
import { unpack } from './codecs.js';
import { layout, type RecordBatch } from './record-batches.js';
import { Decoder } from './responses.js';

export interface LogRecord {
  offset: bigint;
  timestamp: number;
  key: Buffer | null;
  value: Buffer | null;
  headers: [name: Buffer | null, value: Buffer | null][];
  /** How many of its bytes are in memory. */
  size: number;
}

/** Four times what a command or event may have, so that one which is cut to this is still refused as too large. */
const maxRecordBytes = 1024 * 1024;
const maxLengthBytes = 5;

/** Reads a record's fields, whose numbers are zigzag varints. */
class Fields {
  position = 0;

  constructor(private readonly record: Buffer) {}

  number(): number {
    let zigzag = 0;
    for (let scale = 1, byte = 0x80; byte & 0x80; scale *= 0x80) {
      byte = this.record.readUInt8(this.position++);
      zigzag += (byte & 0x7f) * scale;
    }
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  bytes(): Buffer | null {
    const length = this.number();
    if (length < 0) return null;
    this.position += length;
    return this.record.subarray(this.position - length, this.position);
  }
}

/** Takes bytes from a series of pieces, and keeps no more than one piece besides. */
class PieceReader {
  private rest: Buffer = Buffer.alloc(0);

  constructor(private readonly pieces: AsyncGenerator<Buffer, void>) {}

  async length(): Promise<number> {
    // No record is shorter than the longest length.
    while (this.rest.length < maxLengthBytes) this.rest = Buffer.concat([this.rest, await this.nextPiece()]);
    const fields = new Fields(this.rest);
    const length = fields.number();
    this.rest = this.rest.subarray(fields.position);
    return length;
  }

  /** Moves on by `length` bytes, and answers the first `keep` of them. */
  async take(length: number, keep: number): Promise<Buffer> {
    const kept: Buffer[] = [];
    for (let taken = 0; taken < length; ) {
      if (this.rest.length === 0) this.rest = await this.nextPiece();
      const part = this.rest.subarray(0, length - taken);
      this.rest = this.rest.subarray(part.length);
      if (taken < keep) kept.push(part);
      taken += part.length;
    }
    // Always a copy: a part would keep its whole piece in memory.
    return Buffer.concat(kept, Math.min(length, keep));
  }

  private async nextPiece(): Promise<Buffer> {
    const { value } = await this.pieces.next();
    if (!value) throw new Error('A batch ends in the middle of a record');
    return value;
  }
}

type Content = Pick<LogRecord, 'key' | 'value' | 'headers'>;

function wholeContent(fields: Fields): Content {
  const [key, value] = [fields.bytes(), fields.bytes()];
  return { key, value, headers: Array.from({ length: fields.number() }, () => [fields.bytes(), fields.bytes()]) };
}

/** All that follows the key stands as the value, which is thus too large even if the headers were to blame. */
function cutContent(fields: Fields, record: Buffer): Content {
  const key = fields.bytes();
  if (fields.position > maxRecordBytes / 2) return { key: null, value: record, headers: [] };
  fields.number();
  return { key, value: record.subarray(fields.position), headers: [] };
}

function readMessageSet(bytes: Buffer): LogRecord[] {
  const records: LogRecord[] = [];
  for (const set = new Decoder(bytes); set.canReadInt64(); ) {
    const offset = set.readInt64();
    const message = new Decoder(set.readBytes() as Buffer);
    const [_checksum, magic, _attributes] = [message.readInt32(), message.readInt8(), message.readInt8()];
    const timestamp = magic > 0 ? Number(message.readInt64()) : -1;
    const [key, value] = [message.readBytes(), message.readBytes()];
    records.push({ offset, timestamp, key, value, headers: [], size: value?.length ?? 0 });
  }
  return records;
}

/** A compressed message holds a set of messages. From version 1, their offsets count from the start of that set. */
async function legacyRecordsOf({ bytes, codec, lastOffset }: RecordBatch): Promise<LogRecord[]> {
  const outer = readMessageSet(bytes);
  if (codec === 0) return outer;
  const inner = readMessageSet(await buffer(unpack(codec, outer[0]?.value as Buffer)));
  const base = bytes.readInt8(layout.magic) > 0 ? lastOffset - (inner.at(-1)?.offset ?? 0n) : 0n;
  return inner.map((record) => ({ ...record, offset: base + record.offset }));
}

/** Unpacks each record only when it is asked for. */
export async function* recordsOf(batch: RecordBatch): AsyncGenerator<LogRecord> {
  if (batch.isLegacy) return yield* await legacyRecordsOf(batch);
  const { bytes, codec, appendTime } = batch;
  const baseOffset = bytes.readBigInt64BE(layout.baseOffset);
  const baseTimestamp = Number(bytes.readBigInt64BE(layout.baseTimestamp));
  const pieces = unpack(codec, bytes.subarray(layout.records));
  const reader = new PieceReader(pieces);
  try {
    for (let left = bytes.readInt32BE(layout.count); left > 0; left--) {
      const length = await reader.length();
      const record = await reader.take(length, maxRecordBytes);
      const fields = new Fields(record);
      // Past the attributes, which are unused.
      fields.position++;
      const sentAt = baseTimestamp + fields.number();
      const offset = baseOffset + BigInt(fields.number());
      const content = length > maxRecordBytes ? cutContent(fields, record) : wholeContent(fields);
      yield { offset, timestamp: Number(appendTime ?? sentAt), size: record.length, ...content };
    }
  } finally {
    await pieces.return();
  }
}
