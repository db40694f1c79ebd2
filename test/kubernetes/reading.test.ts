import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { accessTo } from '../../shared/features/kubernetes/access.js';
import { ClusterUnansweredError, getterFor } from '../../shared/features/kubernetes/request.js';
import { takeInventory } from '../../shared/features/kubernetes/snapshot/inventory.js';
import type { Cluster } from '../../shared/features/kubernetes/snapshot/params.js';
import { type Environment, readSettings } from '../../shared/platform/runtime/settings.js';
import { selfSigned } from '../support/certificate.js';
import { temporaryFolder } from '../support/environment.js';
import { startHttpProxy } from '../support/http-proxy.js';

// What a sound API server never does. These need no real one, but they need openssl, which `npm test` may not.

const token = 'the-credential';

async function startServer(answer: (response: ServerResponse, request: IncomingMessage) => unknown) {
  const { cert, key } = await selfSigned(temporaryFolder());
  const paths: string[] = [];
  const server = createServer({ cert, key }, (request, response) => {
    paths.push(String(request.url));
    answer(response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const address = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { paths, server, cluster: { name: 'a', server: address, token, ca: cert } };
}

interface Options {
  environment?: Environment;
  timeout?: number;
  signal?: AbortSignal;
}

async function read(cluster: Cluster, { environment = {}, timeout = 30_000, signal }: Options = {}) {
  const access = await accessTo(cluster, readSettings(environment));
  return takeInventory(
    { get: getterFor(access, timeout, signal ?? new AbortController().signal), renewal: access.renewal },
    { cluster: 'a', productLabel: ['product'], environmentLabel: [], redact: (text) => text.replaceAll(token, '*') },
  );
}

async function failureOf(...args: Parameters<typeof read>): Promise<string> {
  const error = await read(...args).catch((thrown: unknown) => thrown);
  expect(inspect(error, { depth: 10 })).not.toContain(token);
  return String(error);
}

describe('a server that a job names', () => {
  it.each([
    [302, /^PermanentError: It answered 302/],
    [401, /^PermanentError: It refused the credentials/],
    [404, /^PermanentError: .*check that the address/],
    [429, /^Error: It answered 429/],
    [503, /^Error: It answered 503/],
    [200, /^Error: Its reply is not a list of pods/],
  ])('answers %i, and repeats the token', async (status, failure) => {
    const { cluster, paths } = await startServer((response, { headers }) =>
      response.writeHead(status, { location: '/elsewhere' }).end(headers.authorization),
    );
    expect(await failureOf({ ...cluster, server: `${cluster.server}/prefix/` })).toMatch(failure);
    expect(paths).toEqual(['/prefix/api/v1/pods?limit=500']);
  });

  it('is reached through the outbound proxy, and has seen no request if the proxy refuses or stalls', async () => {
    const { cluster, paths } = await startServer((response) => response.writeHead(401).end());
    const proxy = await startHttpProxy();
    const environment = { BELFRY_OUTBOUND_PROXY: proxy.url };
    expect(await failureOf(cluster, { environment })).toMatch('It refused the credentials');
    expect(proxy.asked).toEqual([new URL(cluster.server).host]);

    for (const [answer, timeout] of [
      ['HTTP/1.1 403 Forbidden\r\n\r\n', 30_000],
      ['', 100],
      ['HTTP/1.1 200 OK\r\n\r\n', 100],
    ] as const) {
      proxy.answer = answer;
      const error = await read(cluster, { environment, timeout }).catch((thrown: unknown) => thrown);
      expect(error).toBeInstanceOf(Error);
      expect(error).not.toBeInstanceOf(ClusterUnansweredError);
    }
    expect(paths).toHaveLength(1);
  });

  it('cannot have the token stored in a row', async () => {
    const columnDefinitions = ['Node', 'Restarts', 'Status'].map((name) => ({ name }));
    const metadata = { uid: '1', namespace: token, name: token, labels: { product: token } };
    const rows = [{ cells: [token, 3, token], object: { metadata } }];
    const { cluster } = await startServer((response) =>
      response.end(JSON.stringify({ metadata: {}, columnDefinitions, rows, items: [] })),
    );
    expect((await read(cluster)).pods).toMatchObject([
      { namespace: '*', podName: '*', product: '*', node: '*', status: '*', restarts: 3 },
    ]);
  });

  it('is given up when its lists keep expiring', async () => {
    const { cluster, paths } = await startServer((response) => response.writeHead(410).end());
    expect([await failureOf(cluster), paths.length]).toEqual([expect.stringMatching(/^Error: It answered 410/), 4]);
  });

  it('is given up when a reply never ends, or is cut', async () => {
    const stalling = await startServer((response) => response.write('{'));
    expect(await failureOf(stalling.cluster, { timeout: 200 })).toBe('Error: No complete reply came within 200ms');
    const cutting = await startServer((response) => response.write('{', () => response.destroy()));
    expect(await failureOf(cutting.cluster)).toBe('Error: No complete reply came (ECONNRESET)');
  });

  it('is hung up on when the run is aborted', async () => {
    const run = new AbortController();
    const closed = vi.fn();
    const { cluster } = await startServer((response) => {
      response.on('close', closed);
      run.abort(new Error('Cancelled'));
    });
    expect(await failureOf(cluster, { signal: run.signal })).toBe('Error: Cancelled');
    await expect.poll(() => closed).toHaveBeenCalled();
  });

  it('gets no request if the outbound rules refuse it, or its certificate is for another name', async () => {
    const { cluster, paths } = await startServer((response) => response.end());
    const byName = { ...cluster, server: cluster.server.replace('127.0.0.1', 'localhost') };
    for (const target of [cluster, byName]) {
      const failure = await failureOf(target, { environment: { BELFRY_OUTBOUND_DENY: '127.0.0.0/8,::1' } });
      expect(failure).toBe('PermanentError: The target may not be called: it is in BELFRY_OUTBOUND_DENY');
    }
    expect(await failureOf(byName)).toContain('Its certificate is not trusted (ERR_TLS_CERT_ALTNAME_INVALID)');
    expect(paths).toEqual([]);
  });
});

describe("the report builder's own credentials", () => {
  const byContext = { name: 'a', context: 'a' };
  const withKubeconfig = (text: string): Options => {
    const path = join(temporaryFolder(), 'config');
    writeFileSync(path, text);
    return { environment: { BELFRY_KUBECONFIG: path } };
  };

  it('are never assumed', async () => {
    vi.stubEnv('KUBERNETES_SERVICE_HOST', '');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await failureOf({ name: 'a', serviceAccount: true })).toMatch(/^PermanentError: .* is not in a pod/);
    expect(await failureOf(byContext)).toMatch(/^PermanentError: A context needs a kubeconfig/);
    expect(await failureOf(byContext, withKubeconfig('kind: Config'))).toContain('has no context "a"');
  });

  it('are not quoted from a broken kubeconfig or a failing plugin', async () => {
    expect(await failureOf(byContext, withKubeconfig(`token: "${token}`))).toContain('not a valid kubeconfig');
    const { cluster } = await startServer((response) => response.end());
    const config = {
      clusters: [{ name: 'a', cluster: { server: cluster.server } }],
      users: [{ name: 'a', user: { exec: { command: 'sh', args: ['-c', `echo ${token} >&2; exit 1`] } } }],
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    };
    expect(await failureOf(byContext, withKubeconfig(JSON.stringify(config)))).toContain('could not be loaded');
  });
});
