/** One of the batches in which Kafka stores records: https://kafka.apache.org/documentation/#recordbatch */
export interface RecordBatch {
  /** The whole batch, with its header. */
  bytes: Buffer;
  /** Written before Kafka 0.11: a "message set", which has no transactions. */
  isLegacy: boolean;
  /** Compaction keeps it, even when it removes that record or all of them. */
  lastOffset: bigint;
  maxTimestamp: bigint;
  /** Kafka's number for it; 0 is none. */
  codec: number;
  /** The time of every record, if the broker set it. */
  appendTime?: bigint | undefined;
  /** The producer, if the batch is part of a transaction. */
  transactionOf?: bigint | undefined;
  /** It ends its producer's transaction, and holds no message. */
  isMarker?: boolean;
}

export interface AbortedTransaction {
  producerId: bigint;
  firstOffset: bigint;
}

/** Where each field of a batch begins. */
export const layout = {
  baseOffset: 0,
  length: 8,
  afterLength: 12,
  magic: 16,
  legacyAttributes: 17,
  legacyTimestamp: 18,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  count: 57,
  records: 61,
} as const;

const bits = { codec: 0x7, appendTime: 0x8, transactional: 0x10, control: 0x20 } as const;

function readHeader(bytes: Buffer): RecordBatch {
  const [offset, magic] = [bytes.readBigInt64BE(layout.baseOffset), bytes.readInt8(layout.magic)];
  if (magic < 2) {
    const maxTimestamp = magic === 1 ? bytes.readBigInt64BE(layout.legacyTimestamp) : -1n;
    const codec = bytes.readInt8(layout.legacyAttributes) & bits.codec;
    return { bytes, isLegacy: true, lastOffset: offset, maxTimestamp, codec };
  }
  const [attributes, maxTimestamp] = [bytes.readInt16BE(layout.attributes), bytes.readBigInt64BE(layout.maxTimestamp)];
  return {
    bytes,
    isLegacy: false,
    lastOffset: offset + BigInt(bytes.readInt32BE(layout.lastOffsetDelta)),
    maxTimestamp,
    codec: attributes & bits.codec,
    appendTime: attributes & bits.appendTime ? maxTimestamp : undefined,
    transactionOf: attributes & bits.transactional ? bytes.readBigInt64BE(layout.producerId) : undefined,
    isMarker: (attributes & bits.control) !== 0,
  };
}

/** Leaves out the last if the broker cut it short, as it does to fit a fetch's size. */
export function splitBatches(log: Buffer): RecordBatch[] {
  const batches: RecordBatch[] = [];
  for (let start = 0; start + layout.afterLength <= log.length; ) {
    const end = start + layout.afterLength + log.readUInt32BE(start + layout.length);
    if (end > log.length) break;
    batches.push(readHeader(log.subarray(start, end)));
    start = end;
  }
  return batches;
}

/** The batches that hold messages, and were not aborted. A broker lists aborts in the order in which they ended. */
export function committedBatches(batches: RecordBatch[], aborted: AbortedTransaction[]): RecordBatch[] {
  const lastFirst = aborted.toSorted((one, other) => Number(other.firstOffset - one.firstOffset));
  const aborting = new Set<bigint | undefined>();
  return batches.filter(({ lastOffset, transactionOf, isMarker }) => {
    for (let next = lastFirst.at(-1); next && next.firstOffset <= lastOffset; next = lastFirst.at(-1)) {
      aborting.add(next.producerId);
      lastFirst.pop();
    }
    if (isMarker) aborting.delete(transactionOf);
    return !isMarker && !aborting.has(transactionOf);
  });
}
