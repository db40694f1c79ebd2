import { createRequire } from 'node:module';
import { createGunzip, gunzipSync } from 'node:zlib';
import { Decompress as ZstdStream } from 'fzstd';
import kafkajs from 'kafkajs';
import { withNarrowWindows } from './zstd-window.js';

/** Unpacks a piece at a time, as the pieces are asked for: a batch of 1 MiB can hold a thousand times as much. */
type Unpack = (packed: Buffer) => Iterable<Buffer> | AsyncIterable<Buffer>;

// Neither package has types.
const require = createRequire(import.meta.url);
const snappy: { decompress(block: Buffer): Promise<Buffer> } = require('kafkajs-snappy')();
const lz4: {
  decompressBlock(source: Buffer, target: Buffer, start: number, length: number, targetStart: number): number;
} = require('lz4js');

const smallGzipBytes = 1024 * 1024;

/** A stream costs several times as much as a small batch does, and waits for the thread pool at each piece. */
function gzipPieces(packed: Buffer): Iterable<Buffer> | AsyncIterable<Buffer> {
  const statedBytes = packed.readUInt32LE(packed.length - 4);
  try {
    if (statedBytes <= smallGzipBytes) {
      return [gunzipSync(packed, { chunkSize: statedBytes + 64, maxOutputLength: smallGzipBytes })];
    }
  } catch {
    // The stated size is only that of the last member. The stream reports any other fault.
  }
  return createGunzip({ chunkSize: 256 * 1024 }).end(packed);
}

const javaSnappy = { magic: Buffer.from('\x82SNAPPY\0', 'latin1'), headerBytes: 16 };

/** Java writes a series of small blocks. Others write one, which snappy cannot make more than 22 times smaller. */
async function* snappyPieces(packed: Buffer): AsyncIterable<Buffer> {
  const { magic, headerBytes } = javaSnappy;
  if (!packed.subarray(0, magic.length).equals(magic)) return yield await snappy.decompress(packed);
  for (let start = headerBytes; start < packed.length; ) {
    const end = start + 4 + packed.readUInt32BE(start);
    yield await snappy.decompress(packed.subarray(start + 4, end));
    start = end;
  }
}

const lz4WindowBytes = 64 * 1024;

function* lz4Pieces(frame: Buffer): Iterable<Buffer> {
  const flags = frame.readUInt8(4);
  const [areBlocksLinked, checksumBytes, contentSizeBytes] = [
    !(flags & 0x20),
    flags & 0x10 ? 4 : 0,
    flags & 0x08 ? 8 : 0,
  ];
  const maxBlockBytes = 256 << (2 * ((frame.readUInt8(5) >> 4) & 7));
  // The end of the earlier blocks, to which a linked one may refer.
  let window = Buffer.alloc(0);
  for (let start = 7 + contentSizeBytes; frame.readUInt32LE(start) !== 0; ) {
    const header = frame.readInt32LE(start);
    const block = frame.subarray(start + 4, start + 4 + (header & 0x7fffffff));
    const output = Buffer.concat([window, block], window.length + Math.min(maxBlockBytes, 255 * block.length));
    // The top bit marks a block that is stored as it is.
    const end =
      header < 0 ? window.length + block.length : lz4.decompressBlock(block, output, 0, block.length, window.length);
    yield output.subarray(window.length, end);
    if (areBlocksLinked) window = output.subarray(Math.max(0, end - lz4WindowBytes), end);
    start += 4 + block.length + checksumBytes;
  }
}

// Four bytes can stand for a block of 128 KiB, so a step gives 2 MiB at most.
const zstdStepBytes = 64;

function* zstdPieces(frames: Buffer): Iterable<Buffer> {
  const packed = withNarrowWindows(frames);
  const pieces: Buffer[] = [];
  const stream = new ZstdStream((piece) => pieces.push(Buffer.from(piece.buffer, piece.byteOffset, piece.length)));
  for (let start = 0; start < packed.length; start += zstdStepBytes) {
    stream.push(packed.subarray(start, start + zstdStepBytes), start + zstdStepBytes >= packed.length);
    yield* pieces.splice(0);
  }
}

const { CompressionTypes } = kafkajs;

export const codecs: Record<number, Unpack> = {
  [CompressionTypes.None]: (bytes) => [bytes],
  [CompressionTypes.GZIP]: gzipPieces,
  [CompressionTypes.Snappy]: snappyPieces,
  [CompressionTypes.LZ4]: lz4Pieces,
  [CompressionTypes.ZSTD]: zstdPieces,
};

export async function* unpack(codec: number, packed: Buffer): AsyncGenerator<Buffer, void> {
  const pieces = codecs[codec];
  if (!pieces) throw new Error(`A batch is compressed with codec ${codec}; use gzip, snappy, lz4 or zstd`);
  yield* pieces(packed);
}
