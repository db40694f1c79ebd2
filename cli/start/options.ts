import { InvalidArgumentError } from 'commander';
import { wholeNumber } from '../arguments.js';

export const serviceNames = ['scheduler', 'api', 'runner', 'notifier', 'report-builder'] as const;
export type ServiceName = (typeof serviceNames)[number];

export const defaultPort = 7070;

export interface StartOptions {
  port?: number;
  host: string;
  data?: string;
  services: ServiceName[];
  file?: string;
  handlers?: string;
  queues?: Record<string, number>;
  allowShell?: boolean;
  name?: string;
}

function itemsOf(text: string): string[] {
  return text
    .replace(/\s*=\s*/g, '=')
    .split(/[\s,;]+/)
    .filter(Boolean);
}

export function portNumber(text: string): number {
  const port = wholeNumber(text);
  if (port < 0 || port > 65_535) throw new InvalidArgumentError('It must be from 0 to 65535.');
  return port;
}

export function serviceList(text: string): ServiceName[] {
  const names = itemsOf(text.toLowerCase());
  const known = serviceNames.filter((name) => names.includes(name));
  if (known.length > 0 && known.length === new Set(names).size) return known;
  throw new InvalidArgumentError(`It must be one or more of ${serviceNames.join(', ')}.`);
}

export function queueList(text: string): Record<string, number> {
  const entries = itemsOf(text).map((item): [string, number] => {
    const [, name, concurrency = '100'] = /^([^=]+)(?:=(\d+))?$/.exec(item) ?? [];
    if (!name) throw new InvalidArgumentError('It must look like default=100,slow=4.');
    return [name, Number(concurrency)];
  });
  return Object.fromEntries(entries);
}
