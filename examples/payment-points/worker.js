import { Worker } from 'belfry';
import handlers from './handlers.js';
import { ledger } from './ledger.js';

const worker = new Worker({ handlers });

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    await worker.stop();
    await ledger.end();
  });
}

await worker.start();
console.log('The worker is taking runs');
