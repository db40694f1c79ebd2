import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PermanentError } from 'belfry';

/** The balance of each account in this run's shard. */
async function readBalances({ params, shard, shards }, file) {
  const [, ...lines] = (await readFile(join(params.folder, file), 'utf8')).trim().split(/\r?\n/);
  const balances = new Map();
  for (const line of lines) {
    const account = Number.parseInt(line, 10);
    // A line with no account belongs to no shard, so all of them refuse it.
    if (account >= 0 && account % shards !== shard) continue;
    const [, cents] = /^\d+,(-?\d+)$/.exec(line) ?? [];
    if (!cents) throw new PermanentError(`${file}: cannot read the line "${line}"`);
    balances.set(account, (balances.get(account) ?? 0) + Number(cents));
  }
  return balances;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export default {
  compare: async (run) => {
    const books = await readBalances(run, 'books.csv');
    const bank = await readBalances(run, 'bank.csv');
    const accounts = [...new Set([...books.keys(), ...bank.keys()])];
    const gapOf = (account) => (books.get(account) ?? 0) - (bank.get(account) ?? 0);
    return { accounts: accounts.length, gapCents: sum(accounts.map(gapOf)), mismatched: accounts.filter(gapOf) };
  },

  summarize: async (run) => {
    const outputs = run.input.parents.map(({ output }) => output);
    const summary = {
      accounts: sum(outputs.map(({ accounts }) => accounts)),
      gapCents: sum(outputs.map(({ gapCents }) => gapCents)),
      mismatched: outputs.flatMap(({ mismatched }) => mismatched).sort((one, other) => one - other),
    };
    console.log(`Reconciled ${run.key}: ${JSON.stringify(summary)}`);
    return summary;
  },
};
