import { messageOf } from '../../../schemas/errors.js';
import { withDeadline } from '../../base/deadline.js';
import type { Runtime } from './runtime.js';

const patience = 2000;

function check(ping: Promise<unknown>): Promise<string> {
  return withDeadline(ping, patience, `no answer within ${patience / 1000} s`).then(() => 'ok', messageOf);
}

/** For each dependency, `ok` or what is wrong. */
export async function checkDependencies({ store, bus, coordination }: Runtime): Promise<Record<string, string>> {
  const [database, messages, locks] = await Promise.all([
    check(store.ping()),
    check(bus.ping()),
    check(coordination.ping()),
  ]);
  return { store: database, bus: messages, coordination: locks };
}
