import { Partitioners } from 'kafkajs';
import { channels, clockJobs, eventTopic, jobs, work } from './jobs.js';
import type { System } from './system.js';
import { type Dice, eventually, sleep } from './waiting.js';

/** Clients that keep sending, whatever happens, and note only what was acknowledged. */
export class Workload {
  private isRunning = true;
  private names = 0;
  private readonly clients: Promise<void>[] = [];
  private readonly producer;

  constructor(
    private readonly system: System,
    private readonly dice: Dice,
  ) {
    this.producer = system.kafka?.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  }

  async start(): Promise<void> {
    const { kafka, receiverUrl, record } = this.system;
    const admin = kafka?.admin();
    await admin?.createTopics({ topics: [{ topic: eventTopic, numPartitions: 3 }], waitForLeaders: false });
    await admin?.disconnect();
    await this.producer?.connect();
    await this.insist('POST', '/apply', { jobs, channels: channels(receiverUrl) });
    record.clocks.from = Date.now();
    this.every(1000, () => this.setTimer('timer'));
    this.every(3000, () => this.setAndCancelTimer());
    for (const job of ['careful', 'toggled', 'hook', 'robot']) this.every(2500, () => this.setTimer(job));
    this.every(1500, () => this.emitTwice());
    this.every(2000, () => this.command('timer', (key) => ({ type: 'timer', data: { key, in: '1s' } })));
    // It gives no key, so only its id keeps a repeat from making a second run.
    this.every(2000, () => this.command('command', (name) => ({ id: name, type: 'run', data: { input: { name } } })));
    this.every(6000, () => this.toggle());
    this.every(2000, () => this.setBatch('batch'));
    this.every(4000, () => this.setBatch('limited'));
    this.every(3000, () => this.meddleWithSlot());
  }

  async stop(): Promise<void> {
    this.isRunning = false;
    await Promise.all(this.clients);
    await this.producer?.disconnect();
    this.system.record.clocks.to = Date.now();
    // Not `stop`, which would leave retries waiting. A slot is planned only after those before it have their runs.
    const latest = async (job: string) => (await this.system.api.call('GET', `/jobs/${job}`)).body.nextFireAt;
    for (const job of clockJobs) {
      await eventually(async () => Date.parse(await latest(job)) > Date.now(), 60_000);
      await this.insist('PUT', `/jobs/${job}/cron`, { cron: '0 0 29 2 *' });
    }
  }

  /** Sends, to each partition, a command that leads to a delivery and an event. Gives their names. */
  async sendToEachPartition(): Promise<{ commands: string[]; events: string[] }> {
    const send = async (job: string, topic: string, make: (name: string) => object) => {
      const names = [0, 1, 2].map(() => `n${++this.names}`);
      const messages = names.map((name, partition) => ({ partition, value: JSON.stringify(make(name)) }));
      if (!(await eventually(() => this.producer?.send({ topic, messages }), 60_000, 250)))
        throw new Error(`Kafka never took a message for ${topic}`);
      for (const name of names) this.acknowledged(job, name);
      return names;
    };
    return {
      commands: await send('hook', 'belfry.commands', (key) => ({ type: 'run', job: 'hook', data: { key } })),
      events: await send('event', eventTopic, (name) => ({ name })),
    };
  }

  private every(interval: number, act: () => Promise<unknown>): void {
    const repeat = async () => {
      while (this.isRunning) await Promise.all([act(), sleep(interval * this.dice.between(0.5, 1.5))]);
    };
    this.clients.push(repeat());
  }

  private acknowledged(job: string, name: string): void {
    const { acknowledged } = this.system.record;
    acknowledged.set(job, (acknowledged.get(job) ?? new Set()).add(name));
  }

  private async succeeds(method: string, path: string, body?: unknown) {
    const { status, body: answer } = await this.system.api.call(method, path, body);
    if (status >= 300 && status !== 503)
      this.system.record.complaints.push(`${method} ${path} answered ${status}: ${answer.detail}`);
    return status >= 200 && status < 300 ? answer : undefined;
  }

  private async insist(method: string, path: string, body?: unknown): Promise<void> {
    if (!(await eventually(() => this.succeeds(method, path, body), 180_000, 250)))
      throw new Error(`${method} ${path} never succeeded`);
  }

  private publishes(topic: string, key: string, body: object) {
    const message = { key, value: JSON.stringify(body) };
    return this.producer?.send({ topic, messages: [message] }).then(Boolean, () => false);
  }

  private async setTimer(job: string, wait = Math.round(this.dice.between(0, 3000))): Promise<string> {
    const name = `n${++this.names}`;
    const from = Date.now() + wait;
    if (await this.succeeds('PUT', `/jobs/${job}/timers/${name}`, { in: `${wait}ms` })) {
      this.acknowledged(job, name);
      this.system.record.timers.set(name, { from, to: Date.now() + wait });
    }
    return name;
  }

  /** The cancel comes about when the timer is due, so that it sometimes wins and sometimes does not. */
  private async setAndCancelTimer(): Promise<void> {
    const name = await this.setTimer('timer', 500);
    await sleep(this.dice.between(300, 700));
    const answer = await this.succeeds('DELETE', `/jobs/timer/timers/${name}`);
    if (!answer || answer.state === 'cancelled') this.system.record.cancels.set(name, Boolean(answer));
  }

  /** Timers that one claim takes together. They are often due before others that have already been taken. */
  private async setBatch(job: string): Promise<void> {
    const at = new Date(Date.now() + this.dice.between(-5000, 1000));
    const names = [...'aabb'].map((shop) => `n${++this.names}${shop}`);
    const replies = await this.succeeds(
      'POST',
      '/commands',
      names.map((key) => ({ type: 'timer', job, data: { key, at } })),
    );
    for (const [index, name] of names.entries()) if (replies?.[index].ok) this.acknowledged(job, name);
  }

  /** Adds a job with one slot, whose run is made ahead of time. About when that is due, it may stop or change the job. */
  private async meddleWithSlot(): Promise<void> {
    const job = `ahead.n${++this.names}`;
    const slot = new Date(Math.ceil(Date.now() / 1000) * 1000 + 3000);
    const cron = `${slot.getUTCSeconds()} ${slot.getUTCMinutes()} ${slot.getUTCHours()} * * *`;
    await this.insist('POST', '/apply', { jobs: [work(job, { trigger: { cron, timezone: 'UTC' } })] });
    const change = this.dice.pick(['none', 'stop', 'cron']);
    if (change === 'none' && Date.now() < slot.getTime()) this.acknowledged(job, slot.toISOString());
    await sleep(Math.max(slot.getTime() - Date.now() + this.dice.between(-800, 200), 0));
    if (change === 'none') return;
    await (change === 'stop'
      ? this.insist('POST', `/jobs/${job}/stop`)
      : this.insist('PUT', `/jobs/${job}/cron`, { cron: '0 0 29 2 *' }));
    if (Date.now() < slot.getTime()) this.system.record.withdrawn.add(job);
    await sleep(1000);
    await this.insist('POST', `/jobs/${job}/start`);
  }

  private async emitTwice(): Promise<void> {
    const name = `n${++this.names}`;
    const overHttp = () => this.succeeds('POST', `/events/${eventTopic}`, { name });
    const sends = [0, 1].map((copy) => this.publishes(eventTopic, `${name}-${copy}`, { name }) ?? overHttp());
    if ((await Promise.all(sends)).some(Boolean)) this.acknowledged('event', name);
  }

  private async command(job: string, make: (name: string) => object): Promise<void> {
    const name = `n${++this.names}`;
    const command = { actor: 'suite', job, ...make(name) };
    const overHttp = async () => (await this.succeeds('POST', '/commands', [command]))?.[0].ok;
    const sends = [0, 1].map((copy) => this.publishes('belfry.commands', `${name}-${copy}`, command) ?? overHttp());
    if ((await Promise.all(sends)).some(Boolean)) this.acknowledged(job, name);
  }

  private async toggle(): Promise<void> {
    await this.insist('POST', '/jobs/toggled/stop');
    const from = Date.now();
    await sleep(1500);
    this.system.record.stops.push({ from, to: Date.now() });
    await this.insist('POST', '/jobs/toggled/start');
  }
}
