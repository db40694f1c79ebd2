import type { Command } from 'commander';
import { given, wholeNumber } from '../arguments.js';

export function withFlowOptions(command: Command): Command {
  return command
    .optionsGroup('Flow control:')
    .option('--concurrency <n>', 'the most attempts at once, over all workers', wholeNumber)
    .option('--concurrency-by <cel>', 'count them for each value of this, such as input.shop')
    .option('--concurrency-group <name>', 'share the count with the jobs that name this group')
    .option('--rate <rate>', 'the most attempts that start in a period, such as 10/s')
    .option('--rate-by <cel>', 'count them for each value of this')
    .option('--rate-group <name>', 'share the count with the jobs that name this group')
    .option('--fair-by <cel>', 'the values of this take turns')
    .option('--breaker', 'make runs wait while their target is failing')
    .option('--breaker-failures <n>', 'open the breaker after this many failures in a row', wholeNumber)
    .option('--breaker-open-for <duration>', 'try one run this long after it opened')
    .option('--expire-after <duration>', 'fail a run that has not started this long after it was due');
}

function limitOf(limit: unknown, by: unknown, group: unknown): unknown {
  return given({ by, group }) ? given({ limit, by, group }) : limit;
}

/** The job's fields that those options set, and the options that are left. */
export function takeFlowOptions(options: Record<string, unknown>): Record<'flow' | 'rest', Record<string, unknown>> {
  const { concurrency, concurrencyBy, concurrencyGroup, rate, rateBy, rateGroup, ...others } = options;
  const { breaker, breakerFailures: failures, breakerOpenFor: openFor, fairBy, expireAfter, ...rest } = others;
  const flow = {
    concurrency: limitOf(concurrency, concurrencyBy, concurrencyGroup),
    rate: limitOf(rate, rateBy, rateGroup),
    fairBy,
    breaker: given({ failures, openFor }) ?? (breaker ? {} : undefined),
    expireAfter,
  };
  return { flow, rest };
}
