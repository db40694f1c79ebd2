import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import type { AtomFeed, JsonFeed, Opml, RdfFeed, RssFeed } from 'feedsmith';
import { formatDuration } from '../../../../schemas/time.js';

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

// Inline, since Node cannot load a TypeScript file when Belfry runs from source. It answers false for a bad document.
// It ends with its parent, and not on a signal to their group, which lets the parent finish its runs first.
const program = `
  const feedsmith = require(process.argv[1]);
  process.on('SIGINT', () => {}).on('SIGTERM', () => {});
  process.on('message', ({ parser, text }) => {
    try {
      process.send(feedsmith[parser](text));
    } catch {
      process.send(false);
    }
  });
`;

function startChild(): ChildProcess {
  const feedsmith = createRequire(import.meta.url).resolve('feedsmith');
  const child = spawn(process.execPath, ['--max-old-space-size=512', '--eval', program, feedsmith], {
    cwd: tmpdir(),
    env: { ...process.env, NODE_OPTIONS: '' },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
  });
  // An error matters only while an answer is awaited, and is heard there.
  return child.on('error', () => {});
}

/**
 * Runs feedsmith where it can be stopped. A large feed takes it seconds, which would hold up leases and other
 * downloads, and a tiny one can take all memory: it reads an item with a `<length>` as a list that long. A worker
 * thread is not enough, since that failure ends the thread's whole process.
 */
export class ParserProcess {
  private child: ChildProcess | undefined;

  constructor(
    private readonly signal: AbortSignal,
    private readonly timeout: number = 10_000,
  ) {}

  /** One call at a time. */
  async parse<Name extends Format>(format: Name, text: string): Promise<Parsed[Name]> {
    const parsed = await this.ask(parserOf[format], text);
    if (!parsed) throw new Error(`It cannot be read as ${format}: it is malformed, empty or nested too deep`);
    return parsed as Parsed[Name];
  }

  close(): void {
    this.child?.kill('SIGKILL');
    this.child = undefined;
  }

  private async ask(parser: string, text: string): Promise<unknown> {
    this.signal.throwIfAborted();
    if (!this.child?.connected) this.child = startChild();
    const { child } = this;
    const failure = new AbortController();
    const giveUp = (message: string): void => failure.abort(new Error(message));
    const onExit = (): void => giveUp('The parser stopped while reading it, most likely for lack of memory');
    const timer = setTimeout(giveUp, this.timeout, `It takes more than ${formatDuration(this.timeout)} to read`);
    try {
      child.once('exit', onExit).send({ parser, text });
      const [parsed] = await once(child, 'message', { signal: AbortSignal.any([this.signal, failure.signal]) });
      return parsed;
    } catch (error) {
      this.close();
      throw failure.signal.reason ?? error;
    } finally {
      clearTimeout(timer);
      child.off('exit', onExit);
    }
  }
}
