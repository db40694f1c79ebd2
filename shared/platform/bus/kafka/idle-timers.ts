import { createRequire } from 'node:module';

interface SocketRequest {
  requestTimeout: number;
  entry: Record<'resolve' | 'reject', (outcome: unknown) => void>;
  timeoutRequest(): void;
}

interface RequestQueue {
  pending: unknown[];
  enforceRequestTimeout: boolean;
  scheduleCheckPendingRequests(): void;
  scheduleRequestTimeoutCheck(): void;
  sendSocketRequest(request: SocketRequest): void;
}

let patched = false;

/**
 * kafkajs gives each connection two timers for life: one re-armed with a negative delay, some 800 times a second, and
 * one that looks for late requests ten times a second. This leaves an idle connection with neither. It reaches into
 * kafkajs, whose version is pinned for that reason.
 */
export function removeIdleTimers(): void {
  if (patched) return;
  patched = true;
  const queue: RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue/index.js').prototype;
  const { scheduleCheckPendingRequests, sendSocketRequest } = queue;

  queue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
    if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
  };

  queue.scheduleRequestTimeoutCheck = (): void => {};

  queue.sendSocketRequest = function (this: RequestQueue, request: SocketRequest): void {
    if (this.enforceRequestTimeout) expireUnlessSettled(request);
    sendSocketRequest.call(this, request);
  };
}

function expireUnlessSettled(request: SocketRequest): void {
  const timer = setTimeout(() => request.timeoutRequest(), request.requestTimeout);
  for (const outcome of ['resolve', 'reject'] as const) {
    const settle = request.entry[outcome];
    request.entry[outcome] = (value: unknown): void => {
      clearTimeout(timer);
      settle(value);
    };
  }
}
