import type { Command } from 'commander';
import type { Finding } from '../../schemas/messages.js';
import type { Ports } from '../../shared/platform/runtime/open-runtime.js';
import { clockOffset, clockOffsetLimits, describeClockOffset } from '../../shared/platform/runtime/prepare-store.js';
import { readSettings } from '../../shared/platform/runtime/settings.js';
import { checkSchema } from '../../shared/platform/store/migrate.js';
import type { Store } from '../../shared/platform/store/store.js';
import { type CommonOptions, verb } from '../arguments.js';
import { describeFailure } from '../failure.js';
import { print } from '../output/print.js';
import { align } from '../output/table.js';
import { count } from '../output/text.js';
import { withPorts } from '../ports.js';
import { findServer, noServer } from '../server.js';

/** What `check` finds, where a failure to look is a finding too. */
function examine(subject: string, check: () => Promise<Finding[]>): Promise<Finding[]> {
  return check().catch((error: unknown) => [{ level: 'error', subject, message: describeFailure(error) }]);
}

function reach(subject: string, port: { ping(): Promise<void> }): Promise<Finding[]> {
  return examine(subject, async () => {
    await port.ping();
    return [{ level: 'ok', subject, message: 'This machine reaches it' }];
  });
}

async function checkDatabase(store: Store): Promise<Finding[]> {
  const offset = await clockOffset(store);
  await checkSchema(store);
  const findings: Finding[] = [
    { level: 'ok', subject: 'MySQL', message: 'This machine reaches it, and its schema is current' },
  ];
  if (!store.dialect.hasConsecutiveIds()) {
    const message = 'It does not promise consecutive ids, so rows are inserted one by one, which is slower';
    findings.push({ level: 'warn', subject: 'MySQL', message });
  }
  if (Math.abs(offset) >= clockOffsetLimits.warn) {
    const level = Math.abs(offset) < clockOffsetLimits.refuse ? 'warn' : 'error';
    findings.push({ level, subject: 'clock', message: describeClockOffset(offset) });
  }
  return findings;
}

/** A server that cannot start has nothing to say, so a cluster's connections are tried from here as well. */
async function checkConnections({ store, bus, coordination }: Ports): Promise<Finding[]> {
  const checks = [examine('MySQL', () => checkDatabase(store)), reach('Kafka', bus), reach('Redis', coordination)];
  return (await Promise.all(checks)).flat();
}

async function askServer(options: CommonOptions, isCluster: boolean): Promise<Finding[]> {
  const server = findServer(options, process.env);
  if (!server) return [{ level: isCluster ? 'warn' : 'error', subject: 'server', message: noServer }];
  const { findings } = await server.get<{ findings: Finding[] }>('/diagnosis');
  return [{ level: 'ok', subject: 'server', message: `It answers at ${server.url}` }, ...findings];
}

async function doctor(options: CommonOptions): Promise<void> {
  const findings = await examine('settings', async () => {
    const isCluster = readSettings(process.env).cluster !== undefined;
    const connections = isCluster ? await withPorts(options, checkConnections) : [];
    return [...connections, ...(await examine('server', () => askServer(options, isCluster)))];
  });
  print(options, { findings }, () => align(findings.map(({ level, subject, message }) => [level, subject, message])));
  const errors = findings.filter(({ level }) => level === 'error');
  if (errors.length > 0)
    throw new Error(`Found ${count(errors.length, 'problem')}: ${errors.map(({ subject }) => subject).join(', ')}`);
}

export function registerDoctor(program: Command): void {
  verb(program, 'doctor', 'check the settings, the connections, the server and its jobs').action(doctor);
}
