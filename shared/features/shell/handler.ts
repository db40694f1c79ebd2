import { addAbortListener, once } from 'node:events';
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LoadedHandler } from '../../core/handlers/descriptor.js';
import type { RunContext } from '../../core/handlers/handler.js';
import { readParams } from '../../core/handlers/params.js';
import { runMessage } from '../../core/handlers/run-message.js';
import { timeToStop } from '../../core/worker/lease-keeper.js';
import type { Runtime } from '../../platform/runtime/runtime.js';
import { shellEnvironment } from './environment.js';
import { forEachLine } from './lines.js';
import { shellParamsSchema } from './params.js';
import { ProcessGroup } from './process-group.js';

/** From SIGTERM to SIGKILL. It must fit into the time that a worker which shuts down gives its aborted handlers. */
const longestGrace = 3000;
/** How long the last output of a stopped command may take. A process that left its group can hold the pipes for ever. */
const drainTime = 200;

/** Resolves when the command has ended and its output has been read. An abort brings that about. */
async function endOf(group: ProcessGroup, signal: AbortSignal): Promise<unknown[]> {
  const closed = once(group.leader, 'close');
  let listener: Disposable | undefined;
  const aborted = new Promise((resolve) => {
    listener = addAbortListener(signal, resolve);
  });
  await Promise.race([closed, aborted]).finally(() => listener?.[Symbol.dispose]());
  if (signal.aborted) {
    await group.terminate();
    await Promise.race([closed, sleep(drainTime)]);
    for (const pipe of group.leader.stdio) pipe?.destroy();
  }
  return closed;
}

/** `spawn` would report a missing folder as a missing shell. */
async function requireFolder(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) throw new Error(`params.cwd: ${path} is not a folder on this runner`);
}

async function runCommand(run: RunContext, graceSeconds: number): Promise<{ exitCode: 0 }> {
  const { command, shell = '/bin/sh', env, stdin, cwd: folder } = readParams(shellParamsSchema, run.params);
  const cwd = folder?.replace(/^~(?=\/|$)/, () => homedir());
  if (cwd) await requireFolder(cwd);
  run.signal.throwIfAborted();

  const options = { cwd, env: shellEnvironment(run, command, env) };
  const group = new ProcessGroup(shell, ['-c', command], options, graceSeconds, run.log);
  const child = group.leader;
  await once(child, 'spawn');
  let lastErrorLine = '';
  forEachLine(child.stdout, (line) => run.log(line));
  forEachLine(child.stderr, (line) => {
    run.log(line, 'warn');
    lastErrorLine = line.trim() || lastErrorLine;
  });
  // A command need not read its input.
  child.stdin.on('error', () => {}).end(stdin ?? `${runMessage(run)}\n`);

  const [code, signal] = await endOf(group, run.signal).finally(() => group.release());
  run.signal.throwIfAborted();
  if (code === 0) return { exitCode: 0 };
  const ending = signal ? `was killed by ${signal}` : `exited with code ${code}`;
  throw new Error(`The command ${ending}${lastErrorLine && `: ${lastErrorLine}`}`);
}

export function createHandler({ settings }: Runtime): LoadedHandler {
  const graceSeconds = Math.min(longestGrace, timeToStop(settings.lease)) / 1000;
  return { run: (run) => runCommand(run, graceSeconds) };
}
