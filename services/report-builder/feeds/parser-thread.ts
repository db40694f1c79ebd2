import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { AtomFeed, JsonFeed, Opml, RdfFeed, RssFeed } from 'feedsmith';
import { formatDuration } from '../../../schemas/time.js';

interface Parsed {
  RSS: RssFeed.Feed<string>;
  Atom: AtomFeed.Feed<string>;
  RDF: RdfFeed.Feed<string>;
  'JSON Feed': JsonFeed.Feed<string>;
  OPML: Opml.Document<string>;
}
export type Format = keyof Parsed;

const parserOf: Record<Format, keyof typeof import('feedsmith')> = {
  RSS: 'parseRssFeed',
  Atom: 'parseAtomFeed',
  RDF: 'parseRdfFeed',
  'JSON Feed': 'parseJsonFeed',
  OPML: 'parseOpml',
};

// Inline, since a thread cannot load a TypeScript file when Belfry runs from source. It answers null for a bad document.
const program = `
  const { parentPort, workerData } = require('node:worker_threads');
  const feedsmith = require(workerData);
  parentPort.on('message', ({ parser, text }) => {
    try {
      parentPort.postMessage(feedsmith[parser](text));
    } catch {
      parentPort.postMessage(null);
    }
  });
`;

function startWorker(): Worker {
  const workerData = createRequire(import.meta.url).resolve('feedsmith');
  const resourceLimits = { maxOldGenerationSizeMb: 512 };
  // The process's own flags, such as `--input-type`, could change how the program is read.
  return new Worker(program, { eval: true, execArgv: [], workerData, resourceLimits }).on('error', () => {});
}

/**
 * Runs feedsmith where it can be stopped. A large feed takes it seconds, which would hold up leases and other
 * downloads, and a tiny one can take all memory: it reads an item with a `<length>` as a list that long.
 */
export class ParserThread {
  private worker: Worker | undefined;

  constructor(
    private readonly signal: AbortSignal,
    private readonly timeout: number = 10_000,
  ) {}

  /** One call at a time. */
  async parse<Name extends Format>(format: Name, text: string): Promise<Parsed[Name]> {
    const parsed = await this.ask(parserOf[format], text);
    if (parsed === null) throw new Error(`It cannot be read as ${format}: it is malformed, empty or nested too deep`);
    return parsed as Parsed[Name];
  }

  async close(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }

  private async ask(parser: string, text: string): Promise<unknown> {
    this.signal.throwIfAborted();
    this.worker ??= startWorker();
    this.worker.postMessage({ parser, text });
    const deadline = AbortSignal.timeout(this.timeout);
    try {
      const [parsed] = await once(this.worker, 'message', { signal: AbortSignal.any([this.signal, deadline]) });
      return parsed;
    } catch (error) {
      const isLate = deadline.aborted;
      await this.close();
      if (isLate) throw new Error(`It takes more than ${formatDuration(this.timeout)} to read`);
      const isOutOfMemory = (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
      throw isOutOfMemory ? new Error('It takes too much memory to read') : error;
    }
  }
}
