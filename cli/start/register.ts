import { type Command, Option } from 'commander';
import { defaultPort, portNumber, queueList, type StartOptions, serviceList, serviceNames } from './options.js';

export function registerStart(program: Command): void {
  program
    .command('start')
    .description('run Belfry: embedded, or as part of a cluster when the three connections are set')
    .option('--port <number>', `the HTTP port; 0 takes a free one (default: ${defaultPort})`, portNumber)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--data <folder>', 'the data folder of embedded mode (default: BELFRY_DATA, else .belfry)')
    .addOption(
      new Option('--services <list>', `which of ${serviceNames.join(', ')} to run`)
        .argParser(serviceList)
        .default([...serviceNames], 'all'),
    )
    .option('--file <path>', 'a belfry file, whose jobs are added at start')
    .option('--handlers <module>', 'a module whose default export is a record of handlers')
    .option('--queues <list>', "the runner's queues and their concurrency (default: default=100)", queueList)
    .option('--allow-shell', 'let the runner take shell jobs')
    .option('--name <name>', "the worker's name on its runs (default: host and process id)")
    // Loaded here, so that the other verbs do not pay for the server's libraries.
    .action(async (options: StartOptions) => (await import('./start.js')).start(options));
}
