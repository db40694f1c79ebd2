import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { messageOf } from '../../schemas/errors.js';
import { variables } from './layout.js';
import { remove, servers, start } from './stack.js';

const usage = `Usage: npm run stack -- COMMAND
  up                  start MySQL, Redis and Kafka on loopback, and wait until they answer
  down                stop them and delete their data
  env                 print the variables that point Belfry at them
  exec PROGRAM ARGS   run a program with those variables; any that are already set win`;

function printVariables(): void {
  for (const [name, value] of Object.entries(variables)) console.log(`${name}=${value}`);
}

/** Resolves to the program's exit code. */
async function exec(program: string, args: string[]): Promise<number> {
  const env = { ...process.env };
  for (const server of servers.filter(({ variable }) => !env[variable])) {
    env[server.variable] = variables[server.variable];
    await server.probe().catch(() => {
      throw new Error(`The stack is down: ${server.name} does not answer. Run "npm run stack -- up".`);
    });
  }
  const child = spawn(program, args, { env, stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
  return new Promise((resolve, reject) => {
    child.on('error', (error) => reject(new Error(`Cannot run ${program}: ${error.message}`)));
    child.on('exit', (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
  });
}

async function main([command, program, ...args]: string[]): Promise<number> {
  if (command === 'exec' && program) return exec(program, args);
  switch (command) {
    case 'up':
      await start(servers);
      console.error('MySQL, Redis and Kafka are up.');
      printVariables();
      return 0;
    case 'down':
      await remove();
      return 0;
    case 'env':
      printVariables();
      return 0;
    default:
      console.error(usage);
      return 2;
  }
}

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
