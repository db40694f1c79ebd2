import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Logger } from '../../shared/base/logging/logger.js';
import { Outage } from '../../shared/base/logging/outage.js';
import { DatabaseError } from '../../shared/platform/store/store.js';
import { sendPage, wantsPage } from './console-files.js';
import { ProblemError, problem, problemFrom, sendProblem } from './problem.js';

/** Answers what a route throws, and logs an outage once. */
export function handleFaults(server: FastifyInstance, log: Logger): void {
  const outage = new Outage(log, 'Answering requests');
  // Every route needs the database. Only a route that failed without Redis or Kafka shows that it is back.
  const failedRoutes = new Set<string>();
  const routeOf = ({ method, routeOptions }: FastifyRequest): string => `${method} ${routeOptions.url}`;
  server.setErrorHandler((error, request, reply) => {
    const body = problemFrom(error);
    if (body.code === 'internal') log.error({ err: error }, 'A request hit a fault in Belfry');
    if (body.code === 'unavailable' && !(error instanceof ProblemError)) {
      outage.failed(error);
      if (error instanceof DatabaseError) failedRoutes.clear();
      else failedRoutes.add(routeOf(request));
    }
    return sendProblem(reply, body);
  });
  server.addHook('onResponse', async (request, { statusCode }) => {
    if (statusCode >= 300 || !request.url.startsWith('/api/')) return;
    if (failedRoutes.has(routeOf(request))) failedRoutes.clear();
    if (failedRoutes.size === 0) outage.recovered();
  });
  server.setNotFoundHandler((request, reply) =>
    wantsPage(request)
      ? sendPage(request, reply)
      : sendProblem(reply, problem('not-found', `There is no such ${request.method} route; /openapi.json lists them`)),
  );
}
