import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../../schemas/errors.js';
import { stringifyJson } from '../../../schemas/json.js';
import { createLogger } from '../../../shared/base/logging/logger.js';
import { Outage } from '../../../shared/base/logging/outage.js';
import { backOff } from '../../../shared/base/loops/backoff.js';
import { Api } from '../api.js';
import { isOutage } from '../delivery-error.js';
import { ClaimLoop, type Intake } from './claim-loop.js';
import type { FromThread, ThreadOptions, ToThread } from './messages.js';
import { Reporter } from './reporter.js';

// The thread in which a pull worker speaks to the server. No handler runs here.

const { url, token, name: worker, queues, handlers, logLevel } = workerData as ThreadOptions;
const port = parentPort as MessagePort;
const post = (message: FromThread): void => port.postMessage(message);
const [api, log] = [new Api(url, token), createLogger(logLevel)];
const draining = new AbortController();

const reporter = new Reporter(api, log, worker, (id, cause) => post({ type: 'abort', id, cause }));
const intake: Intake = {
  isBehind: () => reporter.isBehind,
  start: (runs, leasedAt, onEnd) => {
    const { deadlines } = reporter.hold(runs, leasedAt, onEnd);
    post({ type: 'runs', json: stringifyJson(runs), deadlines });
  },
};
const loops = Object.entries(queues).map(
  ([queue, concurrency]) => new ClaimLoop(api, log, { worker, queue, handlers }, concurrency, intake),
);

async function start(): Promise<void> {
  const outage = new Outage(log, 'Connecting to Belfry');
  for (let failures = 1; !draining.signal.aborted; failures++) {
    try {
      await Promise.all(loops.map((loop) => loop.introduce()));
      outage.recovered();
      for (const loop of loops) loop.start();
      return post({ type: 'ready' });
    } catch (error) {
      if (!isOutage(error)) return post({ type: 'refused', message: messageOf(error) });
      if (!draining.signal.aborted) outage.failed(error);
      await backOff(failures, draining.signal);
    }
  }
}

async function receive(message: ToThread): Promise<void> {
  switch (message.type) {
    case 'entries':
      return reporter.add(message.id, message);
    case 'endings':
      for (const [id, json] of message.endings) reporter.end(id, json);
      return;
    case 'drain':
      draining.abort();
      await Promise.all(loops.map((loop) => loop.stop(message.grace)));
      return post({ type: 'drained' });
    case 'close':
      await reporter.close(message.patience);
      // It ends this thread, and not the process.
      process.exit();
  }
}

port.on('message', receive);
await start();
