import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

/** Beside the compiled services. */
const build = new URL('../../console/', import.meta.url);
/** Vite writes it wherever the page needs a nonce. */
const noncePlaceholder = 'BELFRY_NONCE';
const mediaTypes: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

function policyWith(nonce: string): string {
  const own = ['script-src', 'img-src', 'connect-src', 'frame-src', 'base-uri', 'form-action'].map(
    (name) => `${name} 'self'`,
  );
  // The component library adds style elements as it runs.
  return ["default-src 'none'", ...own, `style-src 'self' 'nonce-${nonce}'`, "frame-ancestors 'none'"].join('; ');
}

export function wantsPage({ method, url, headers }: FastifyRequest): boolean {
  return method === 'GET' && !/^\/(?:api|assets)\//.test(url) && Boolean(headers.accept?.includes('text/html'));
}

/** The one page of the console, whichever of its addresses is asked for. */
export function sendPage({ url }: FastifyRequest, reply: FastifyReply): FastifyReply {
  const nonce = randomBytes(16).toString('base64url');
  // Relative, so that a proxy may serve it under any path.
  const root = '../'.repeat(url.replace(/\?.*/s, '').split('/').length - 2) || './';
  const page = readFileSync(new URL('index.html', build), 'utf8').replaceAll(noncePlaceholder, nonce);
  return reply
    .header('content-security-policy', policyWith(nonce))
    .type('text/html; charset=utf-8')
    .send(page.replace('<head>', `<head><base href="${root}">`));
}

export function registerConsole(server: FastifyInstance): void {
  const packed = new Map<string, Buffer>();
  server.get('/', sendPage);
  server.get('/assets/:name', (request, reply) => {
    const { name } = request.params as { name: string };
    const folder = new URL('assets/', build);
    if (!readdirSync(folder).includes(name)) return reply.callNotFound();
    const read = (): Buffer => readFileSync(new URL(name, folder));
    // Each name holds a hash of its content.
    reply.header('cache-control', 'public, max-age=31536000, immutable').header('vary', 'accept-encoding');
    reply.type(`${mediaTypes[extname(name)]}; charset=utf-8`);
    if (!request.headers['accept-encoding']?.includes('gzip')) return reply.send(read());
    if (!packed.has(name)) packed.set(name, gzipSync(read()));
    return reply.header('content-encoding', 'gzip').send(packed.get(name));
  });
}
