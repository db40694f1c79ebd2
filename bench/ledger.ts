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

  /** How many calls have been written so far. */
  count(): number {
    this.lines += readFileSync(this.file, 'utf8').split('\n').length - 1;
    return this.lines;
  }

  /** Also removes the folder. */
  take(): Call[] {
    const lines = readFileSync(this.variables.BENCH_LEDGER, 'utf8').split('\n').slice(0, -1);
    closeSync(this.file);
    rmSync(this.folder, { recursive: true });
    return lines.map((line) => line.split(' ')).map(([key = '', time]) => ({ key, startedAt: Number(time) }));
  }
}
