import type { Logger } from '../../shared/base/logging/logger.js';

/** Aborts on the first SIGTERM or SIGINT. A later one means that a person will not wait. */
export function shutdownSignal(log: Logger): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const onSignal = (): void => {
    // A terminal and npm each pass on the same Ctrl-C.
    if (controller.signal.aborted && performance.now() - firstAt > 1000) process.exit(1);
    if (controller.signal.aborted) return;
    firstAt = performance.now();
    log.info('Shutting down, once the running handlers finish');
    controller.abort();
  };
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  return controller.signal;
}
