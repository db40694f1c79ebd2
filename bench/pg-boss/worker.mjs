import PgBoss from 'pg-boss';
import { noteCall } from '../note-call.mjs';

// Each fetch sorts all the jobs that are due, so few and large ones are best. One worker fetches while the other works.
const workers = 2;
const options = { batchSize: 2000, pollingIntervalSeconds: 0.5, priority: false };
const wakeInterval = 10;

const boss = new PgBoss(process.argv[2]);
await boss.start();
await boss.createQueue('bench');
const handler = async (jobs) => {
  for (const { data } of jobs) noteCall(data.key);
};
const ids = await Promise.all(Array.from({ length: workers }, () => boss.work('bench', options, handler)));
// A worker waits out its polling interval even after a full batch, and 0.5 s is the least allowed. This skips the wait.
const waking = setInterval(() => {
  for (const id of ids) boss.notifyWorker(id);
}, wakeInterval);
process.once('SIGTERM', () => {
  clearInterval(waking);
  boss.stop().then(() => process.exit());
});
console.log('ready');
