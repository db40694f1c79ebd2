import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import type { Reply } from '../../../schemas/command.js';
import { parseJson } from '../../../schemas/json.js';
import type { TestEnvironment } from '../../support/environment.js';

/** Each look at a topic starts a process, and may have to outlast a rebalance. */
export const unhurried = { interval: 250, timeout: 90_000 };

/** A Kafka client that shares no code with Belfry. Topics are named without their prefix. */
export class Kcat {
  private sent = 0;

  constructor(private readonly settings: TestEnvironment) {}

  /** One message a line. */
  async produce(topic: string, lines: string | Buffer, ...options: string[]): Promise<void> {
    await this.run(topic, ['-P', ...options], lines);
  }

  async read<Message>(topic: string): Promise<Message[]> {
    const text = await this.run(topic, ['-C', '-e', '-q', '-o', 'beginning', '-X', 'fetch.wait.max.ms=10']);
    return text
      .split('\n')
      .filter(Boolean)
      .map((line) => parseJson(line) as Message);
  }

  async untilTopicExists(topic: string): Promise<void> {
    await expect.poll(() => this.run(topic, ['-L']), unhurried).toContain('partition 0');
  }

  async replyTo(commandId: string): Promise<Reply> {
    let reply: Reply | undefined;
    const look = async (): Promise<Reply | undefined> => {
      reply = (await this.read<Reply>('replies')).find((each) => each.commandId === commandId);
      return reply;
    };
    await expect.poll(look, unhurried).toBeDefined();
    return reply as Reply;
  }

  /** Sends a command that must succeed, and answers its result. Commands take turns at the codecs and partitions. */
  // biome-ignore lint/suspicious/noExplicitAny: tests read whatever the command answers
  async command(type: string, job: string, data: object = {}): Promise<any> {
    const turn = this.sent++;
    const id = `kcat-${turn}`;
    const codec = ['zstd', 'lz4', 'snappy', 'gzip'][turn % 4] as string;
    // Padded, since a batch that would not shrink is sent as it is.
    const line = `${JSON.stringify({ id, type, job, actor: 'kcat', data })}${' '.repeat(2000)}\n`;
    await this.produce('commands', line, '-z', codec, '-k', job, '-p', String(turn % 2));
    const reply = await this.replyTo(id);
    expect(reply).toMatchObject({ ok: true, actor: 'kcat', job });
    return reply.result;
  }

  private async run(topic: string, options: string[], input?: string | Buffer): Promise<string> {
    const { BELFRY_KAFKA_BROKERS: brokers = '', BELFRY_TOPIC_PREFIX: prefix } = this.settings;
    const args = ['-b', brokers, '-t', `${prefix}.${topic}`, '-X', 'allow.auto.create.topics=false', ...options];
    const running = promisify(execFile)('kcat', args, { maxBuffer: 2 ** 26 });
    running.child.stdin?.end(input);
    return (await running).stdout;
  }
}
