// What every Node contender's handler does. Plain JavaScript, so that no measured process loads a compiler.
import { appendFileSync } from 'node:fs';

const calls = [];
const write = () => appendFileSync(process.env.BENCH_LEDGER, calls.splice(0).join(''));
process.on('exit', () => calls.length > 0 && write());

export function noteCall(key) {
  if (calls.push(`${key} ${Date.now()}\n`) === 1) setTimeout(write, 20);
}
