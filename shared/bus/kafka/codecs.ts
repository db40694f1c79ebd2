import { createRequire } from 'node:module';
import { decompress as decompressZstd } from 'fzstd';
import kafkajs from 'kafkajs';

interface Codec {
  decompress(batch: Buffer): Promise<Buffer>;
}

// Neither package has types.
const require = createRequire(import.meta.url);
const snappy: () => Codec = require('kafkajs-snappy');
const lz4: { decompress(frame: Uint8Array): Uint8Array } = require('lz4js');

function readOnly(decompress: (batch: Uint8Array) => Uint8Array): () => Codec {
  return () => ({
    async decompress(batch: Buffer): Promise<Buffer> {
      const bytes = decompress(batch);
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    },
  });
}

/** Lets kafkajs, which knows only gzip, read what other producers compress. */
export function registerCodecs(): void {
  const { CompressionCodecs, CompressionTypes } = kafkajs;
  const codecs = [
    [CompressionTypes.Snappy, snappy],
    [CompressionTypes.LZ4, readOnly(lz4.decompress)],
    [CompressionTypes.ZSTD, readOnly(decompressZstd)],
  ] as const;
  for (const [type, codec] of codecs) {
    // The table is global: a program that embeds Belfry may have put a codec there that also compresses.
    if (!isImplemented(CompressionCodecs[type])) CompressionCodecs[type] = codec;
  }
}

function isImplemented(createCodec: () => unknown): boolean {
  try {
    createCodec();
    return true;
  } catch {
    return false;
  }
}
