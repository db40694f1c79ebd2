import type { KubeConfig } from '@kubernetes/client-node';
import { PermanentError } from '../../core/handlers/handler.js';
import { createDial, type Dial } from '../../platform/outbound/dial.js';
import type { Settings } from '../../platform/runtime/settings.js';
import { type ClusterAccess, pemOf } from './params.js';

/** The way to one cluster. */
export interface Access {
  config: KubeConfig;
  server: string;
  /** For an address that a job chose. The others are the operator's own. */
  dial?: Dial;
  /** What to do when the cluster refuses the credentials. */
  renewal: string;
}

/** All that is safe to tell of an error: its message may quote a kubeconfig, or what a credential plugin printed. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

function loadContext(config: KubeConfig, context: string, file: string | undefined): void {
  if (!file) throw new PermanentError('A context needs a kubeconfig; give this worker BELFRY_KUBECONFIG');
  try {
    config.loadFromFile(file);
  } catch (error) {
    throw new PermanentError(`BELFRY_KUBECONFIG cannot be read (${codeOf(error) ?? 'it is not a valid kubeconfig'})`);
  }
  config.setCurrentContext(context);
  if (config.getCurrentCluster()) return;
  throw new PermanentError(`BELFRY_KUBECONFIG has no context "${context}" with a cluster; correct the job's context`);
}

function loadServiceAccount(config: KubeConfig): void {
  if (!process.env.KUBERNETES_SERVICE_HOST || !process.env.KUBERNETES_SERVICE_PORT) {
    throw new PermanentError('This worker is not in a pod, so it has no service account; use server or context');
  }
  config.loadFromCluster();
}

/** Never falls back on the library's defaults, which end in `~/.kube/config` and `localhost:8080`. */
export async function accessTo(
  { server, token, ca, context }: ClusterAccess,
  { kubeconfig, outbound }: Pick<Settings, 'kubeconfig' | 'outbound'>,
): Promise<Access> {
  // Loaded late, since it takes most of a second and tens of megabytes.
  const config = new (await import('@kubernetes/client-node')).KubeConfig();
  if (server) {
    const name = 'cluster';
    const caData = ca && Buffer.from(pemOf(ca) ?? ca).toString('base64');
    config.loadFromClusterAndUser({ name, server, caData, skipTLSVerify: false }, { name, token });
    const renewal = 'put a valid token in the secret that the job names, and restart its worker';
    return { config, server, dial: createDial(outbound), renewal };
  }
  if (context) loadContext(config, context, kubeconfig);
  else loadServiceAccount(config);
  const renewal = context ? 'renew them in BELFRY_KUBECONFIG' : "check the pod's service account";
  return { config, server: String(config.getCurrentCluster()?.server), renewal };
}
