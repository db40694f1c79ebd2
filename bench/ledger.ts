import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { stackDir } from '../scripts/stack/layout.js';

export interface Call {
  key: string;
  startedAt: number;
}

/** The file in which a session's handlers write their calls when they end, as lines of a key and a time. */
export class Ledger {
  /** Beside the servers' data, and so on the same disk. */
  readonly folder: string = mkdtempSync(join(stackDir, 'session-'));
  readonly variables: Record<string, string> = { BENCH_LEDGER: join(this.folder, 'calls') };

  /** Also removes the folder. */
  take(): Call[] {
    const lines = readFileSync(join(this.folder, 'calls'), 'utf8').split('\n').slice(0, -1);
    rmSync(this.folder, { recursive: true });
    return lines.map((line) => line.split(' ')).map(([key = '', time]) => ({ key, startedAt: Number(time) }));
  }
}
