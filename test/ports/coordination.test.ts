import { onTestFinished } from 'vitest';
import { createLogger } from '../../shared/base/logging/logger.js';
import { openRuntime } from '../../shared/platform/runtime/open-runtime.js';
import { readSettings } from '../../shared/platform/runtime/settings.js';
import { freshEnvironment } from '../support/environment.js';
import { coordinationSuite } from './coordination-suite.js';

coordinationSuite(freshEnvironment, async (environment) => {
  const runtime = await openRuntime(readSettings(environment), createLogger('silent'));
  let closed: Promise<void> | undefined;
  const close = () => {
    closed ??= runtime.close();
    return closed;
  };
  onTestFinished(close);
  const { coordination } = runtime;
  // Embedded mode lets one process at a time into its data folder, so closing must free the store too.
  return Object.assign(Object.create(coordination), { close });
});
