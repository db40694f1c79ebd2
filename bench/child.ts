import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { until } from './waiting.js';

const running = new Set<Child>();
export const secondsPerTick = 0.01;

/** The processor time that a process has used, from Linux's `/proc`. */
export function cpuSecondsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) * secondsPerTick;
}

export function killChildren(): void {
  for (const child of running) child.process.kill('SIGKILL');
}

/** A process that the benchmark started. */
export class Child {
  readonly process: ChildProcessByStdio<Writable, Readable, null>;
  private readonly lines: string[] = [];
  private readonly ended: Promise<unknown>;

  constructor(
    readonly name: string,
    [program, ...args]: [string, ...string[]],
    variables: Record<string, string>,
  ) {
    const inherited = Object.entries(process.env).filter(([variable]) => !variable.startsWith('BELFRY_'));
    const env = { ...Object.fromEntries(inherited), ...variables };
    this.process = spawn(program, args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
    createInterface(this.process.stdout).on('line', (line) => this.lines.push(line));
    running.add(this);
    this.ended = once(this.process, 'close').finally(() => running.delete(this));
  }

  get pid(): number {
    return Number(this.process.pid);
  }

  /** The most memory that has been resident at once. */
  get peakMegabytes(): number {
    return (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${this.pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
  }

  /** Waits for a line that no earlier call has passed, and gives its match. */
  printed(pattern: RegExp): Promise<RegExpExecArray> {
    return until(`${this.name} to print ${pattern}`, () => {
      const index = this.lines.findIndex((line) => pattern.test(line));
      if (index < 0 && !running.has(this)) throw new Error(`${this.name} ended:\n${this.lines.slice(-20).join('\n')}`);
      return pattern.exec(this.lines.splice(0, index + 1).at(-1) ?? '');
    });
  }

  async stop(): Promise<void> {
    this.process.kill('SIGTERM');
    await this.ended;
  }
}
