import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import axios, { type AxiosInstance } from 'axios';
import { vi } from 'vitest';
import { installKubernetes, type KubernetesProgram, kubernetesProgram } from '../../scripts/stack/kubernetes.js';
import { runProgram } from '../../scripts/stack/program.js';
import { selfSigned } from '../support/certificate.js';
import { freePorts } from '../support/ports.js';

const host = '127.0.0.1';

/** etcd, an API server and the workload controllers, on loopback. With no kubelet, no pod ever runs. */
export class ControlPlane {
  readonly folder = mkdtempSync(join(tmpdir(), 'belfry-kubernetes-'));
  server = '';
  ca = '';
  /** May do anything. */
  admin: AxiosInstance = axios;
  private etcd = '';
  private readonly children = new Map<KubernetesProgram, ChildProcess>();

  async start(controllers: string[]): Promise<void> {
    await installKubernetes();
    const [clientPort, peerPort, port] = await freePorts(3);
    const { cert, certPath, keyPath } = await selfSigned(this.folder);
    const token = randomBytes(16).toString('hex');
    const peer = `http://${host}:${peerPort}`;
    this.etcd = `http://${host}:${clientPort}`;
    this.server = `https://${host}:${port}`;
    this.ca = cert;
    this.admin = axios.create({
      baseURL: this.server,
      headers: { authorization: `Bearer ${token}` },
      httpsAgent: new Agent({ ca: cert, keepAlive: true, maxSockets: 16 }),
      proxy: false,
    });
    this.launch('etcd', {
      'data-dir': join(this.folder, 'etcd'),
      'listen-client-urls': this.etcd,
      'advertise-client-urls': this.etcd,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
      'unsafe-no-fsync': true,
    });
    this.launch('kube-apiserver', {
      'etcd-servers': this.etcd,
      'bind-address': host,
      'advertise-address': host,
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'tls-cert-file': certPath,
      'tls-private-key-file': keyPath,
      'token-auth-file': this.write('tokens.csv', `${token},admin,admin,system:masters\n`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': this.server,
      'service-account-key-file': certPath,
      'service-account-signing-key-file': keyPath,
      'service-cluster-ip-range': '10.0.0.0/24',
      'disable-admission-plugins': 'ServiceAccount',
      // Pages then come from etcd, where a compaction expires their tokens at once.
      'watch-cache': false,
    });
    await this.until(() => this.admin.get('/readyz'));
    this.launch('kube-controller-manager', {
      kubeconfig: this.kubeconfig('admin', { token }),
      controllers: controllers.join(),
      'secure-port': 0,
      'leader-elect': false,
      'kube-api-qps': 1000,
      'kube-api-burst': 1000,
    });
  }

  async stop(): Promise<void> {
    const running = [...this.children.values()].filter((child) => child.kill('SIGKILL'));
    await Promise.all(running.map((child) => once(child, 'exit')));
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Waits for `check` to pass. If it never does, the failure holds the end of each server's log. */
  async until(check: () => Promise<unknown>): Promise<void> {
    const exits = [...this.children].map(async ([name, child]) => {
      if (child.exitCode === null) await once(child, 'exit');
      throw new Error(`${name} stopped`);
    });
    await Promise.race([vi.waitFor(check, { timeout: 180_000, interval: 500 }), ...exits]).catch((cause: unknown) => {
      const logs = [...this.children.keys()].map((name) => readFileSync(join(this.folder, `${name}.log`), 'utf8'));
      throw new Error(logs.map((log) => log.slice(-1500)).join('\n\n'), { cause });
    });
  }

  write(name: string, text: string): string {
    writeFileSync(join(this.folder, name), text);
    return join(this.folder, name);
  }

  /** Writes a kubeconfig whose one context has this name. */
  kubeconfig(name: string, user: object): string {
    const cluster = { server: this.server, 'certificate-authority-data': Buffer.from(this.ca).toString('base64') };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name, cluster }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    };
    return this.write(`${name}.kubeconfig`, JSON.stringify(config));
  }

  kubectl(...args: string[]): Promise<string> {
    const own = [`--kubeconfig=${this.folder}/admin.kubeconfig`, `--cache-dir=${this.folder}/cache`];
    return runProgram(kubernetesProgram('kubectl'), [...own, ...args]);
  }

  /** Drops etcd's history, which the API server does every five minutes. */
  async compact(): Promise<void> {
    const etcdctl = (...args: string[]) =>
      runProgram(kubernetesProgram('etcdctl'), [`--endpoints=${this.etcd}`, ...args]);
    const { header } = JSON.parse(await etcdctl('put', 'mark', 'now', '--write-out=json'));
    await etcdctl('compact', String(header.revision));
  }

  private launch(name: KubernetesProgram, flags: Record<string, unknown>): void {
    const log = openSync(join(this.folder, `${name}.log`), 'w');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    this.children.set(name, spawn(kubernetesProgram(name), args, { env: {}, stdio: ['ignore', log, log] }));
  }
}
