import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../schemas/errors.js';
import type { RunContext } from '../../core/handlers/handler.js';

const checkInterval = 25;

// Reads the group's id, and then waits for a second line. The pipe closes without one only if the runner has died.
const watcherScript = `trap '' HUP INT TERM
read -r group || exit
read -r dismissed && exit
kill -TERM "-$group" || exit
sleep "$1"
kill -KILL "-$group"`;

/** A command and all that it starts. Until it is released, it does not outlive this process. */
export class ProcessGroup {
  readonly leader: ChildProcessWithoutNullStreams;
  private readonly watcher: ChildProcess;

  constructor(
    program: string,
    args: string[],
    options: { cwd: string | undefined; env: NodeJS.ProcessEnv },
    /** From SIGTERM to SIGKILL. */
    private readonly graceSeconds: number,
    private readonly log: RunContext['log'],
  ) {
    // `detached` gives each a process group of its own, which a signal to the runner's group does not reach.
    this.watcher = spawn('/bin/sh', ['-c', watcherScript, 'sh', String(graceSeconds)], {
      env: { PATH: process.env.PATH },
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    this.watcher.on('error', (error) => log(`The command would outlive a killed runner: ${messageOf(error)}`, 'warn'));
    this.watcher.stdin?.on('error', () => {});
    try {
      this.leader = spawn(program, args, { ...options, detached: true });
    } catch (error) {
      this.watcher.stdin?.end();
      throw error;
    }
    if (this.leader.pid) this.watcher.stdin?.write(`${this.leader.pid}\n`);
    else this.watcher.stdin?.end();
  }

  /** Waits for the whole group, since a shell ends on SIGTERM at once while its children are still cleaning up. */
  async terminate(): Promise<void> {
    const deadline = performance.now() + this.graceSeconds * 1000;
    for (let isAlive = this.signal('SIGTERM'); isAlive; isAlive = this.signal(0)) {
      if (performance.now() >= deadline) {
        this.log(`The command did not end within ${this.graceSeconds} s of SIGTERM, so it gets SIGKILL`, 'warn');
        this.signal('SIGKILL');
        return;
      }
      await sleep(checkInterval);
    }
  }

  release(): void {
    this.watcher.stdin?.end('\n');
  }

  /** Returns whether it reached any process. */
  private signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return this.leader.pid !== undefined && process.kill(-this.leader.pid, signal);
    } catch (error) {
      const isGone = (error as NodeJS.ErrnoException).code === 'ESRCH';
      if (!isGone) this.log(`The command could not be stopped: ${messageOf(error)}`, 'error');
      return false;
    }
  }
}
