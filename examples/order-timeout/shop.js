// Stands in for your order service. It closes whatever it is told to, so what it prints is what Belfry decided.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const server = createServer(async (request, response) => {
  if (request.method !== 'POST' || request.url !== '/close') return response.writeHead(404).end();
  // The run's key is the order's id as text. JSON.parse would round a 64-bit number in `input`.
  const run = await json(request).catch(() => null);
  if (!run?.key) return response.writeHead(400).end();
  console.log(`Closed order ${run.key}`);
  response.end(JSON.stringify({ closed: run.key }));
});

server.listen(process.env.PORT ?? 8080, '127.0.0.1', () => {
  console.log(`The shop is at http://127.0.0.1:${server.address().port}`);
});
