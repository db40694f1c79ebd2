import type { PodSpec } from './objects.js';
import { inUnits, mebibyte, millicore } from './quantity.js';
import type { Resources } from './rows.js';

function sum(amounts: (bigint | undefined)[]): bigint | undefined {
  const given = amounts.filter((amount) => amount !== undefined);
  return given.length > 0 ? given.reduce((total, amount) => total + amount) : undefined;
}

function requestAndLimit(spec: PodSpec, name: 'cpu' | 'memory', unit: bigint): [number | null, number | null] {
  const sidecars = spec.initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always');
  const running = [...spec.containers, ...sidecars].map(({ resources }) => resources);
  const podLimit = spec.resources?.limits?.[name];
  // When it makes a pod, Kubernetes fills a missing request from the limit.
  const requests = running.map((resources) => resources?.requests?.[name] ?? resources?.limits?.[name]);
  const request = spec.resources?.requests?.[name] ?? sum(requests) ?? podLimit;
  const limit = podLimit ?? sum(running.map((resources) => resources?.limits?.[name]));
  const rounded = (amount: bigint | undefined): number | null => (amount === undefined ? null : inUnits(amount, unit));
  return [rounded(request), rounded(limit)];
}

/** What one replica asks for once it has started. */
export function resourcesOf(spec: PodSpec): Resources {
  const [cpuRequestMillicores, cpuLimitMillicores] = requestAndLimit(spec, 'cpu', millicore);
  const [memoryRequestMib, memoryLimitMib] = requestAndLimit(spec, 'memory', mebibyte);
  return { cpuRequestMillicores, cpuLimitMillicores, memoryRequestMib, memoryLimitMib };
}
