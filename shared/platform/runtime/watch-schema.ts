import { Loop } from '../../base/loops/loop.js';
import { findNewerSchema } from '../store/migrate.js';
import type { Runtime, Service } from './runtime.js';

const interval = 5000;

/** Calls `onNewer`, once, when a later release has migrated the database so that this process must not go on. */
export function watchSchema({ store, log }: Runtime, onNewer: (fault: Error) => void): Service {
  return new Loop('Checking the schema', log, async () => {
    const fault = await findNewerSchema(store);
    if (!fault) return interval;
    log.error({ cause: fault.message }, 'This process takes no more work');
    onNewer(fault);
    return Number.POSITIVE_INFINITY;
  }).start();
}
