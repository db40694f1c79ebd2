import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

const loopback = '127.0.0.1';

/** Makes, for one connection, the function through which the server's bytes pass. */
type Rewriter = (proxyPort: number) => (chunk: Buffer) => Buffer;

/** Stands before a server of the stack, so that a test can have an outage without disturbing the others. */
export class TcpProxy {
  /** How many connections it has been offered, in any state. */
  attempts = 0;
  private state: 'open' | 'cut' | 'frozen' = 'open';
  private doomed = { text: /^/, count: 0 };
  private readonly clients = new Set<Socket>();
  private readonly frozen = new WeakSet<Socket>();
  private readonly server = createServer({ noDelay: true }, (client) => this.accept(client));

  private constructor(
    private readonly target: URL,
    private readonly rewriter: Rewriter,
  ) {}

  /** @param target As `host:port`. */
  static async start(target: string, rewriter: Rewriter = () => (chunk) => chunk): Promise<TcpProxy> {
    const proxy = new TcpProxy(new URL(`tcp://${target}`), rewriter);
    await once(proxy.server.listen(0, loopback), 'listening');
    return proxy;
  }

  /** A broker tells clients its own address, and they would go round a plain proxy. This one puts its port there. */
  static startForKafka(broker: string): Promise<TcpProxy> {
    const { hostname, port } = new URL(`tcp://${broker}`);
    return TcpProxy.start(broker, (proxyPort) =>
      replacingInFrames(kafkaAddress(hostname, Number(port)), kafkaAddress(hostname, proxyPort)),
    );
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  get address(): string {
    return `${loopback}:${this.port}`;
  }

  get openConnections(): number {
    return this.clients.size;
  }

  /** Resets every connection, and each new one. */
  cut(): void {
    this.state = 'cut';
    for (const client of this.clients) client.resetAndDestroy();
  }

  /** Leaves every connection, and each new one, open but silent for good, as a firewall that lost its state does. */
  freeze(): void {
    this.state = 'frozen';
    for (const client of this.clients) this.frozen.add(client);
  }

  /** Lets the next requests that match through, and cuts their connections in place of the answer. */
  loseAnswersTo(text: RegExp, count: number): void {
    this.doomed = { text, count };
  }

  /** How many of those answers are still to be lost. */
  get answersToLose(): number {
    return this.doomed.count;
  }

  /** Serves new connections again. */
  restore(): void {
    this.state = 'open';
  }

  async close(): Promise<void> {
    this.cut();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private accept(client: Socket): void {
    this.attempts++;
    this.clients.add(client);
    client.on('error', () => {}).on('close', () => this.clients.delete(client));
    if (this.state === 'open') this.relay(client);
    else if (this.state === 'cut') client.resetAndDestroy();
    else client.resume();
  }

  private relay(client: Socket): void {
    const server = connect({ host: this.target.hostname, port: Number(this.target.port), noDelay: true });
    const rewrite = this.rewriter(this.port);
    const passes = (): boolean => !this.frozen.has(client) && client.writable;
    let losesAnswer = false;
    client.on('data', (chunk: Buffer) => {
      losesAnswer ||=
        this.doomed.count > 0 && this.doomed.text.test(chunk.toString('latin1')) && this.doomed.count-- > 0;
      if (passes()) server.write(chunk);
    });
    server.on('data', (chunk: Buffer) =>
      losesAnswer ? client.resetAndDestroy() : passes() && client.write(rewrite(chunk)),
    );
    client.on('close', () => server.destroy());
    server.on('error', () => {}).on('close', () => passes() && client.end());
  }
}

/** As it stands in an answer about metadata or a coordinator: the host, then the port in four bytes. */
function kafkaAddress(host: string, port: number): Buffer {
  const address = Buffer.concat([Buffer.from(host), Buffer.alloc(4)]);
  address.writeInt32BE(port, host.length);
  return address;
}

/** Holds bytes back until their length-prefixed frame is whole, so that no match is split between chunks. */
function replacingInFrames(search: Buffer, replacement: Buffer): (chunk: Buffer) => Buffer {
  let held = Buffer.alloc(0);
  return (chunk) => {
    held = Buffer.concat([held, chunk]);
    let end = 0;
    while (end + 4 <= held.length && end + 4 + held.readUInt32BE(end) <= held.length) end += 4 + held.readUInt32BE(end);
    const frames = held.subarray(0, end);
    held = held.subarray(end);
    for (let at = frames.indexOf(search); at >= 0; at = frames.indexOf(search, at + 1)) replacement.copy(frames, at);
    return frames;
  };
}
