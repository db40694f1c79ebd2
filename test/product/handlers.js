// The module that these tests give to `belfry start --handlers`.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export default {
  echo: (run) => {
    run.log(`echoing ${run.key}`);
    return run.input;
  },

  /** Fails its first attempt alone. */
  stumble: (run) => {
    if (run.attempt === 1) throw new Error('out of paper');
  },

  /** Works until the test makes the file `params.until`. */
  hold: async ({ params, signal }) => {
    while (!existsSync(params.until)) await sleep(50, undefined, { signal });
  },

  /** Works for three seconds. Appends from several processes to one file have one order, and need no clock. */
  record: async ({ params, source, key }) => {
    appendFileSync(params.file, `begin ${source} ${key}\n`);
    await sleep(3000);
    appendFileSync(params.file, `end ${source} ${key}\n`);
  },
};
