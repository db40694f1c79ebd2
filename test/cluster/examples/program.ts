import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import type { TestEnvironment } from '../../support/environment.js';
import { projectRoot } from '../../support/product.js';

/** A process of an example's own, killed when the test ends. */
export class Program {
  output = '';
  readonly exited: Promise<number | null>;
  private readonly child: ChildProcess;

  constructor(settings: TestEnvironment, command: string, ...args: string[]) {
    this.child = spawn(command, args, { env: { ...process.env, ...settings }, cwd: projectRoot });
    this.exited = once(this.child, 'close').then(([code]) => code);
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text) => {
        this.output += text;
      });
    }
    onTestFinished(async () => void (await this.kill()));
  }

  /** Rejects, with all its output, if it exits without printing this. */
  prints(pattern: RegExp): Promise<RegExpExecArray> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        const match = pattern.exec(this.output);
        if (match) resolve(match);
        else this.child.stdout?.once('data', look);
      };
      look();
      this.exited.then((code) => reject(new Error(`It exited with ${code}:\n${this.output}`)), reject);
    });
  }

  kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}
