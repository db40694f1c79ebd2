import { ledger } from './ledger.js';

const [rows] = await ledger.query('SELECT customer, SUM(points) AS points FROM points_ledger GROUP BY 1 ORDER BY 1');
for (const { customer, points } of rows) console.log(`${customer}: ${points}`);
await ledger.end();
