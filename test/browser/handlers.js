// The work of the shop that these tests pretend to run.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnknownOutcomeError } from '../../dist/index.js';

export default {
  work: (run) => {
    run.log(run.params.say ?? `Working on ${run.key}`);
    return { done: true };
  },

  /** Logs a line, and another once the test makes the file `params.until`. */
  reconcile: async (run) => {
    run.log('Read 18,204 payments from the bank');
    run.log('3 payments have no order', 'warn');
    run.progress({ matched: 12_000, of: 18_204 });
    while (!existsSync(run.params.until)) await sleep(50, undefined, { signal: run.signal });
    run.log('The books balance');
  },

  /** Fails its first attempt alone. */
  invoice: (run) => {
    run.log('Asking the tax service for a number');
    if (run.attempt === 1) throw new Error(run.params.say ?? 'The tax service answered 502 Bad Gateway');
    return { invoice: 'INV-20931' };
  },

  refund: () => {
    throw new UnknownOutcomeError('The connection to the bank broke after the request was sent');
  },
};
