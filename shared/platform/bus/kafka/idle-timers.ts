import type { Cluster } from 'kafkajs';

interface SocketRequest {
  requestTimeout: number;
  entry: Record<'resolve' | 'reject', (outcome: unknown) => void>;
  timeoutRequest(): void;
}

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(): void;
  scheduleRequestTimeoutCheck(): void;
  sendSocketRequest(request: SocketRequest): void;
}

interface PoolBuilder {
  build(broker?: unknown): Promise<{ pool: { requestQueue: RequestQueue }[] }>;
}

/**
 * kafkajs gives each connection two timers for life: one re-armed with a negative delay, some 800 times a second, and
 * one that looks for late requests ten times a second. This leaves an idle connection with neither. It reaches into
 * kafkajs, whose version is pinned for that reason, but changes only the connections of this cluster object.
 */
export function removeIdleTimers(cluster: Cluster): void {
  const builder = (cluster as Cluster & { connectionPoolBuilder: PoolBuilder }).connectionPoolBuilder;
  const { build } = builder;
  builder.build = async (broker) => {
    const connections = await build(broker);
    for (const { requestQueue } of connections.pool) replaceTimers(requestQueue);
    return connections;
  };
}

function replaceTimers(queue: RequestQueue): void {
  const { scheduleCheckPendingRequests, sendSocketRequest } = queue;
  queue.scheduleCheckPendingRequests = () => {
    if (queue.pending.length > 0) scheduleCheckPendingRequests.call(queue);
  };
  queue.scheduleRequestTimeoutCheck = () => {};
  queue.sendSocketRequest = (request) => {
    expireUnlessSettled(request);
    sendSocketRequest.call(queue, request);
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
