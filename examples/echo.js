// Stands in for your service in the guides. It prints each request, and answers 200.
// Usage: node examples/echo.js PORT...
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

for (const port of process.argv.slice(2)) {
  createServer(async (request, response) => {
    console.log(`${port} ${request.method} ${request.url} ${await text(request)}`);
    response.writeHead(200, { 'content-type': 'application/json' }).end('{"ok":true}');
  }).listen(Number(port), '127.0.0.1', () => console.log(`Echo is listening on http://127.0.0.1:${port}`));
}
