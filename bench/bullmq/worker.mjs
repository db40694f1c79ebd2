import { Worker } from 'bullmq';
import { noteCall } from '../note-call.mjs';

const connection = { host: '127.0.0.1', port: Number(process.argv[2]) };
const worker = new Worker('bench', async (job) => noteCall(job.name), { connection, concurrency: 100 });
await worker.waitUntilReady();
process.once('SIGTERM', () => worker.close().then(() => process.exit()));
console.log('ready');
