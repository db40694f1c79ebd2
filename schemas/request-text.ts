import type { TrialRequest } from './trial.js';

/** A request laid out as HTTP has it, for the command line and the console. */
export function requestText({ method, url, pool, headers, body }: TrialRequest): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return [`${method} ${pool ? `<${pool}>` : ''}${url}`, ...lines, ...(body === null ? [] : ['', body])].join('\n');
}
