import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

/** Beside the compiled services. */
const build = new URL('../../console/', import.meta.url);
/** Vite writes it wherever the page needs a nonce. */
const noncePlaceholder = 'BELFRY_NONCE';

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

export async function registerConsole(server: FastifyInstance): Promise<void> {
  server.get('/', sendPage);
  await server.register(fastifyStatic, {
    root: fileURLToPath(new URL('assets/', build)),
    prefix: '/assets/',
    wildcard: false,
    preCompressed: true,
    // Each name holds a hash of its content.
    immutable: true,
    maxAge: '365d',
  });
}
