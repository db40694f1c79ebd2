import type { Command } from 'commander';
import { type CommonOptions, jsonArgument, jsonHelp, own, verb } from '../arguments.js';
import { print } from '../output/print.js';
import { keyOutcome } from '../output/run.js';
import { connect } from '../server.js';

async function set(job: string, key: string, options: CommonOptions & { input?: string }): Promise<void> {
  const data = { ...own(options), key, input: await jsonArgument('input', options.input) };
  print(options, await connect(options).command('timer', job, data), keyOutcome);
}

async function cancel(job: string, key: string, options: CommonOptions): Promise<void> {
  print(options, await connect(options).command('cancel-timer', job, { key }), keyOutcome);
}

export function registerTimer(program: Command): void {
  const timer = program.command('timer').description('set or cancel one future run under a key of yours');
  verb(timer, 'set <job> <key>', 'set a timer, or move it')
    .option('--in <duration>', 'this long from now')
    .option('--at <time>', 'at this time')
    .option('--input <json>', jsonHelp)
    .option('--rearm', 'if it has already started or ended, set it again')
    .action(set);
  verb(timer, 'cancel <job> <key>', 'cancel a timer, even one that is not set yet').action(cancel);
}
