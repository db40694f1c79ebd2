import type { Broker, Cluster, EachBatchPayload } from 'kafkajs';
import type { FullBroker } from './brokers.js';
import { type AbortedTransaction, type RecordBatch, splitBatches } from './record-batches.js';
import { Decoder, readingWith } from './responses.js';

type FetchRequest = Parameters<Broker['fetch']>[0];

interface PartitionAnswer {
  partition: number;
  errorCode: number;
  highWatermark: string;
  preferredReadReplica: number;
  aborted: AbortedTransaction[];
  batches: RecordBatch[];
}

interface FetchAnswer {
  clientSideThrottleTime: number;
  responses: { topicName: string; partitions: PartitionAnswer[] }[];
}

/** What a partition has at a consumer's position, still packed. */
export interface Fetched extends Pick<PartitionAnswer, 'aborted' | 'batches'> {
  position: bigint;
  /** Present if the position is not in the log: where the log now starts. */
  logStart?: bigint | undefined;
}

const offsetOutOfRange = 1;
const earliest = -2;

/** Versions 4 to 11, which are those of Kafka 0.11 and later that kafkajs asks for. */
function decodeAnswer(bytes: Buffer, version: number): FetchAnswer {
  const decoder = new Decoder(bytes);
  const throttleTime = decoder.readInt32();
  // The error and the id of a fetch session, which is never opened.
  if (version >= 7) decoder.readInt16();
  if (version >= 7) decoder.readInt32();
  const readPartition = (): PartitionAnswer => {
    const [partition, errorCode, highWatermark] = [decoder.readInt32(), decoder.readInt16(), decoder.readInt64()];
    // The last stable offset, and the log's start, which an error leaves out.
    decoder.readInt64();
    if (version >= 5) decoder.readInt64();
    return {
      partition,
      errorCode,
      highWatermark: String(highWatermark),
      aborted: decoder.readArray(() => ({ producerId: decoder.readInt64(), firstOffset: decoder.readInt64() })),
      preferredReadReplica: version >= 11 ? decoder.readInt32() : -1,
      batches: splitBatches(decoder.readBytes() ?? Buffer.alloc(0)),
    };
  };
  return {
    clientSideThrottleTime: version >= 8 ? throttleTime : 0,
    responses: decoder.readArray(() => ({
      topicName: decoder.readString(),
      partitions: decoder.readArray(readPartition),
    })),
  };
}

/** Unpacks nothing. Rejects for any error code but that of an offset out of range. */
export async function fetchPacked(broker: Broker, request: FetchRequest): Promise<FetchAnswer> {
  const view = readingWith(broker, (usual, version) => ({
    decode: async (bytes) => decodeAnswer(bytes, version),
    async parse(decoded) {
      const responses = (decoded as FetchAnswer).responses.map(({ topicName, partitions }) => ({
        topicName,
        partitions: partitions.filter(({ errorCode }) => errorCode !== offsetOutOfRange),
      }));
      await usual.parse({ responses });
      return decoded;
    },
  }));
  return (await view.fetch(request)) as FetchAnswer;
}

async function logStartOf(broker: FullBroker, topic: string, partition: number): Promise<bigint> {
  const topics = [{ topic, partitions: [{ partition, timestamp: earliest }] }];
  const { responses } = await broker.listOffsets({ isolationLevel: 0, topics });
  return BigInt(responses[0]?.partitions[0]?.offset ?? 0);
}

/** An answer for kafkajs, in which each partition with news has one stand-in message that carries it. */
async function fetchForConsumer(broker: FullBroker, request: FetchRequest): Promise<unknown> {
  const asked = request.topics.flatMap(({ partitions }) => partitions);
  const positions = new Map(asked.map(({ partition, fetchOffset }) => [partition, fetchOffset]));
  const wrap = async (topic: string, answer: PartitionAnswer): Promise<unknown> => {
    const { partition, errorCode, aborted, batches } = answer;
    const offset = positions.get(partition) as string;
    const logStart = errorCode === offsetOutOfRange ? await logStartOf(broker, topic, partition) : undefined;
    const fetched: Fetched = { position: BigInt(offset), logStart, aborted, batches };
    return { ...answer, messages: batches.length > 0 || logStart !== undefined ? [{ offset, fetched }] : [] };
  };
  const responses = (await fetchPacked(broker, request)).responses.map(async ({ topicName, partitions }) => ({
    topicName,
    partitions: await Promise.all(partitions.map((answer) => wrap(topicName, answer))),
  }));
  return { responses: await Promise.all(responses) };
}

/**
 * Has a consumer pass on what it fetches without reading it; `fetchedIn` finds it again. kafkajs would unpack a whole
 * fetch at once, show some aborted messages, stall at an empty batch, and skip in silence what retention has removed.
 */
export function leaveFetchesPacked(cluster: Cluster): void {
  const findBroker = cluster.findBroker.bind(cluster);
  cluster.findBroker = async (node) => {
    const broker = (await findBroker(node)) as FullBroker;
    return Object.assign(Object.create(broker), {
      fetch: (request: FetchRequest) => fetchForConsumer(broker, request),
    });
  };
}

export function fetchedIn({ batch }: EachBatchPayload): Fetched {
  return (batch.messages[0] as unknown as { fetched: Fetched }).fetched;
}
