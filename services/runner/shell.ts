import { type ChildProcess, spawn } from 'node:child_process';
import { addAbortListener, once } from 'node:events';
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { messageOf } from '../../schemas/errors.js';
import { shellParamsSchema } from '../../schemas/handlers.js';
import type { RunContext } from '../../shared/worker/handler.js';
import { readParams } from '../../shared/worker/params.js';
import { forEachLine } from './lines.js';
import { runMessage } from './run-message.js';
import { shellEnvironment } from './shell-environment.js';

/** No gentler signal first: the run's lease may be about to pass to another worker, or this process to exit. */
function killGroup(child: ChildProcess, run: RunContext): void {
  try {
    if (child.pid) process.kill(-child.pid, 'SIGKILL');
  } catch (error) {
    const alreadyGone = (error as NodeJS.ErrnoException).code === 'ESRCH';
    if (!alreadyGone) run.log(`The command could not be killed: ${messageOf(error)}`, 'error');
  }
  // A process that left the group may still hold the pipes open.
  for (const pipe of child.stdio) pipe?.destroy();
}

/** `spawn` would report a missing folder as a missing shell. */
async function requireFolder(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) throw new Error(`params.cwd: ${path} is not a folder on this runner`);
}

export async function shellHandler(run: RunContext): Promise<{ exitCode: 0 }> {
  const { command, shell = '/bin/sh', env, stdin, cwd: folder } = readParams(shellParamsSchema, run.params);
  const cwd = folder?.replace(/^~(?=\/|$)/, () => homedir());
  if (cwd) await requireFolder(cwd);
  run.signal.throwIfAborted();

  // `detached` makes the shell the leader of a process group of its own.
  const child = spawn(shell, ['-c', command], { cwd, env: shellEnvironment(run, env), detached: true });
  await once(child, 'spawn');
  let lastComplaint = '';
  forEachLine(child.stdout, (line) => run.log(line));
  forEachLine(child.stderr, (line) => {
    run.log(line, 'warn');
    lastComplaint = line.trim() || lastComplaint;
  });
  // A command need not read its input.
  child.stdin.on('error', () => {}).end(stdin ?? `${runMessage(run)}\n`);

  const abortListener = addAbortListener(run.signal, () => killGroup(child, run));
  const [code, signal] = await once(child, 'close').finally(() => abortListener[Symbol.dispose]());
  run.signal.throwIfAborted();
  if (code === 0) return { exitCode: 0 };
  const ending = signal ? `was killed by ${signal}` : `exited with code ${code}`;
  throw new Error(`The command ${ending}${lastComplaint && `: ${lastComplaint}`}`);
}
