import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { stackDir } from '../scripts/stack/layout.js';

export interface Call {
  key: string;
  startedAt: number;
}

/** The file in which a session's handlers write their calls, as lines of a key and a time. */
export class Ledger {
  /** Beside the servers' data, and so on the same disk. */
  readonly folder: string = mkdtempSync(join(stackDir, 'session-'));
  readonly variables = { BENCH_LEDGER: join(this.folder, 'calls') };
  private readonly file: number = openSync(this.variables.BENCH_LEDGER, 'w+');
  private lines = 0;
  private untaken = '';

  /** How many calls have been written so far. */
  count(): number {
    const text = readFileSync(this.file, 'utf8');
    this.untaken += text;
    this.lines += text.split('\n').length - 1;
    return this.lines;
  }

  /** Gives the calls that it has not given before, and forgets them. */
  drain(): Call[] {
    this.count();
    const lines = this.untaken.split('\n');
    this.untaken = lines.pop() ?? '';
    return lines.map((line) => line.split(' ')).map(([key = '', time]) => ({ key, startedAt: Number(time) }));
  }

  /** Drains it for the last time, and removes the folder. */
  take(): Call[] {
    const calls = this.drain();
    closeSync(this.file);
    rmSync(this.folder, { recursive: true });
    return calls;
  }
}
