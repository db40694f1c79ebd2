// What every Node contender's handler does. Plain JavaScript, so that no measured process loads a compiler.
import { appendFileSync } from 'node:fs';

const calls = [];
process.on('exit', () => appendFileSync(process.env.BENCH_LEDGER, calls.join('')));

export function noteCall(key) {
  calls.push(`${key} ${Date.now()}\n`);
}
