import { setImmediate } from 'node:timers/promises';
import { describeBytes, limits } from '../../../../schemas/limits.js';
import { canonicalZone } from '../../../base/schedule/zone.js';
import type { OutboundClient } from '../../../platform/outbound/client.js';
import type { Source } from '../params.js';
import { decode } from './decode.js';
import { type Contents, readDocument } from './document.js';
import { download } from './download.js';
import { ParserProcess } from './parser-process.js';
import { Semaphore } from './semaphore.js';

export interface FetchOptions {
  /** For each source, in milliseconds. */
  timeout: number;
  signal: AbortSignal;
}

// Sources that are read together divide these between them, since hundreds at the full limit would take gigabytes.
const sharedBytes = 128 * 1024 * 1024;
const sharedItems = 50_000;
const largeDownloadsAtOnce = 8;

function tooLarge(): Error {
  return new Error(`It is larger than the limit of ${describeBytes(limits.feedBytes)}`);
}

/** Reads sources side by side in bounded memory. Close it afterwards. */
export class SourceReader {
  private readonly parser: ParserProcess;
  private readonly parsing = new Semaphore(1);
  private readonly largeDownloads = new Semaphore(largeDownloadsAtOnce);

  constructor(
    private readonly client: OutboundClient,
    private readonly options: FetchOptions,
  ) {
    this.parser = new ParserProcess(options.signal);
  }

  /** `among` is how many sources are being read, this one included. Rejects with the cause in plain words. */
  async read(source: Source, among: number = 1): Promise<Contents> {
    const { content } = source;
    if (content && Buffer.byteLength(content) > limits.feedBytes) throw tooLarge();
    if (content) return this.interpret(source, among, () => content);

    const share = Math.min(limits.feedBytes, Math.floor(sharedBytes / among));
    const started = performance.now();
    const contents = await this.fetchWithin(share, source, among, 0);
    if (contents) return contents;
    if (share === limits.feedBytes) throw tooLarge();

    // It outgrew its share, so it is fetched again when there is room. Its clock stands still while it waits.
    const spent = performance.now() - started;
    const large = await this.largeDownloads.take(() => this.fetchWithin(limits.feedBytes, source, among, spent));
    if (!large) throw tooLarge();
    return large;
  }

  /** Reads a file's bytes with the settings of `source`. */
  async readBytes(bytes: Buffer, source: Source): Promise<Contents> {
    if (bytes.length > limits.feedBytes) throw tooLarge();
    return this.interpret(source, 1, () => decode(bytes));
  }

  close(): void {
    this.parser.close();
  }

  /** Nothing if the document is larger than `maxBytes`. */
  private async fetchWithin(
    maxBytes: number,
    source: Source,
    among: number,
    spent: number,
  ): Promise<Contents | undefined> {
    const request = { ...this.options, url: source.url, headers: source.headers, maxBytes, spent };
    const { body, headers, address, truncated } = await download(this.client, request);
    if (truncated) return undefined;
    return this.interpret(source, among, () => decode(body, headers['content-type']), address);
  }

  /** The text is made when its turn comes, so that only one document is held in both forms. */
  private interpret(source: Source, among: number, text: () => string, address?: string): Promise<Contents> {
    const timezone = canonicalZone(source.timezone ?? 'UTC');
    const rules = { address, timezone, fields: source.fields, maxItems: Math.floor(sharedItems / among) };
    return this.parsing.take(async () => {
      // Documents that need no parser process would otherwise follow each other without letting timers and sockets in.
      await setImmediate();
      this.options.signal.throwIfAborted();
      return readDocument(this.parser, text(), rules);
    });
  }
}
