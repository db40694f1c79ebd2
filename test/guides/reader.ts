import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import type { Run } from '../../schemas/run.js';
import { main, projectRoot } from '../support/product.js';
import { readPage } from './markdown.js';

const command = `#!/bin/sh
if [ "$1" = start ]; then set -- "$@" --port 0; fi
exec "${process.execPath}" "${main}" "$@"
`;

/** In a page's output, `…` is any text, and the width of a space does not count. */
function patternOf(output: string): RegExp {
  const literal = output.trim().replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^\\s*${literal.replace(/\s+/g, '\\s+').replaceAll('…', '[^]*?')}`);
}

/** Does what a page says, in an empty folder. CONTRIBUTING.md explains the marks on the blocks. */
export class Reader {
  readonly folder = mkdtempSync(join(tmpdir(), 'belfry-guide-'));
  /** What the `start` blocks have printed. */
  printed = '';
  private readonly servers: { child: ChildProcess; closed: Promise<unknown> }[] = [];

  /** `ownValues` replace the addresses and credentials that a reader would replace. */
  constructor(private readonly ownValues: Record<string, string> = {}) {
    for (const name of ['bin', 'node_modules']) mkdirSync(join(this.folder, name));
    writeFileSync(join(this.folder, 'bin/belfry'), command, { mode: 0o755 });
    writeFileSync(join(this.folder, 'package.json'), '{"type":"module"}');
    symlinkSync(projectRoot, join(this.folder, 'node_modules/belfry'));
    symlinkSync(`${projectRoot}examples`, join(this.folder, 'examples'));
  }

  /** One whose servers end with the test. */
  static forTest(ownValues?: Record<string, string>): Reader {
    const reader = new Reader(ownValues);
    onTestFinished(() => reader.close());
    return reader;
  }

  private get options() {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('BELFRY_'));
    const env = { ...Object.fromEntries(inherited), PATH: `${this.folder}/bin:${process.env.PATH}` };
    return { cwd: this.folder, env };
  }

  private examplesOf(page: string) {
    const names = Object.keys(this.ownValues).map((name) => name.replace(/[.?$]/g, '\\$&'));
    const toReplace = new RegExp(names.join('|') || '(?!)', 'g');
    return readPage(page).examples.map(({ mark, text }) => ({
      mark,
      text: text.replace(toReplace, (name) => this.ownValues[name] ?? name),
    }));
  }

  async start(script: string): Promise<void> {
    const child = spawn('bash', ['-ec', script], { ...this.options, detached: true });
    const closed = once(child, 'close');
    this.servers.push({ child, closed });
    await new Promise<void>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text: string) => {
          this.printed += text;
          if (/ is (listening on|taking runs)/.test(text)) resolve();
        });
      }
      void closed.then(() => reject(new Error(`${script} ended:\n${this.printed}`)));
    });
  }

  /** Runs the page's blocks in order. `settled` waits for what the page says to wait for, before its `check` block. */
  async follow(page: string, settled?: () => Promise<unknown>): Promise<void> {
    const examples = this.examplesOf(page);
    const marks = examples.map(({ mark }) => mark);
    expect(marks.includes('run') || marks.includes('check'), `${page} has an example`).toBe(true);
    let output = '';
    for (const [index, { mark, text }] of examples.entries()) {
      if (mark.startsWith('file=')) writeFileSync(join(this.folder, mark.slice('file='.length)), text);
      else if (mark === 'start') await this.start(text);
      else if (mark === 'run') await this.run(text);
      else if (mark === 'output') expect(output).toMatch(patternOf(text));
      else if (mark === 'check') {
        expect(marks[index + 1], `${page} shows what its check prints`).toBe('output');
        await settled?.();
        output = await this.run(text);
      } else throw new Error(`${page} has the unknown mark "${mark}"`);
    }
  }

  private async run(script: string): Promise<string> {
    const { stdout, stderr } = await promisify(execFile)('bash', ['-ec', script], this.options);
    return stdout + stderr;
  }

  async get<Body>(path: string): Promise<Body> {
    const read = (name: string) => readFileSync(join(this.folder, '.belfry', name), 'utf8').trim();
    const headers = { authorization: `Bearer ${read('token')}` };
    return (await (await fetch(`${read('url')}/api/v1${path}`, { headers })).json()) as Body;
  }

  /** Newest first. */
  async runs(job: string): Promise<Run[]> {
    return (await this.get<{ items: Run[] }>(`/runs?job=${job}`)).items;
  }

  async untilSucceeded(job: string): Promise<void> {
    const succeeded = async () => (await this.runs(job)).filter(({ state }) => state === 'succeeded').length;
    await vi.waitFor(async () => expect(await succeeded()).toBeGreaterThan(0), { timeout: 60_000, interval: 200 });
  }

  async close(): Promise<void> {
    for (const { child, closed } of this.servers) {
      // The whole group, since bash may still be the server's parent.
      if (child.pid && child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
      await closed;
    }
    rmSync(this.folder, { recursive: true, force: true });
  }
}
