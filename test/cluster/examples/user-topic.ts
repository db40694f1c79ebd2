import { type Admin, Kafka, logLevel, Partitioners, type Producer } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { stringifyJson } from '../../../schemas/json.js';
import type { TestEnvironment } from '../../support/environment.js';
import { stackSetting } from '../../support/mode.js';

const partitions = 2;

/** A business topic, written with a plain Kafka client as another team's service would. */
export class UserTopic {
  private constructor(
    readonly name: string,
    private readonly group: string,
    private readonly admin: Admin,
    private readonly producer: Producer,
  ) {}

  static async create({ BELFRY_TOPIC_PREFIX: prefix }: TestEnvironment, subject: string): Promise<UserTopic> {
    const brokers = stackSetting('BELFRY_KAFKA_BROKERS').split(',');
    const kafka = new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { retries: 20, maxRetryTime: 500 } });
    const admin = kafka.admin();
    const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    onTestFinished(async () => void (await Promise.all([admin.disconnect(), producer.disconnect()])));
    await Promise.all([admin.connect(), producer.connect()]);
    const topic = `${subject}-${prefix}`;
    await admin.createTopics({ topics: [{ topic, numPartitions: partitions }], waitForLeaders: false });
    return new UserTopic(topic, `${prefix}.events.${topic}`, admin, producer);
  }

  /** Deals the events out over the partitions in turn. */
  async send(events: unknown[]): Promise<void> {
    const messages = events.map((event, index) => ({ value: stringifyJson(event), partition: index % partitions }));
    for (let start = 0; start < messages.length; start += 1000) {
      await this.producer.send({ topic: this.name, messages: messages.slice(start, start + 1000) });
    }
  }

  /** How many schedulers have settled down to read it. */
  async readers(): Promise<number> {
    const [group] = (await this.admin.describeGroups([this.group])).groups;
    return group?.state === 'Stable' ? group.members.length : 0;
  }

  /** How many of its messages Belfry has dealt with. */
  async consumed(): Promise<number> {
    const [offsets] = await this.admin.fetchOffsets({ groupId: this.group, topics: [this.name] });
    return (offsets?.partitions ?? []).reduce((total, { offset }) => total + Math.max(0, Number(offset)), 0);
  }
}
