import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../schemas/errors.js';
import { cacheDir } from './layout.js';
import { runProgram } from './program.js';

const condaDir = join(cacheDir, 'kubernetes');
const packages = ['kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd=3'];
const programs = ['etcd', 'etcdctl', 'kube-apiserver', 'kube-controller-manager', 'kubectl'] as const;

export type KubernetesProgram = (typeof programs)[number];

export function kubernetesProgram(name: KubernetesProgram): string {
  return join(condaDir, 'bin', name);
}

/** Fetches a control plane from conda-forge, unless it is there. */
export async function installKubernetes(): Promise<void> {
  if (programs.every((name) => existsSync(kubernetesProgram(name)))) return;
  console.error(`Fetching Kubernetes and etcd into ${condaDir}`);
  await runProgram('micromamba', ['create', '-y', '-p', condaDir, '-c', 'conda-forge', ...packages]).catch((error) => {
    throw new Error(`Kubernetes and etcd come only through micromamba, with or without Docker. ${messageOf(error)}`);
  });
}
