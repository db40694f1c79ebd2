import { createHash, timingSafeEqual } from 'node:crypto';
import helmet from '@fastify/helmet';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Reply } from '../../schemas/command.js';
import { Refusal, refusal } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { readJson, stringifyJson } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import { applyCommands } from '../../shared/commands/apply-commands.js';
import { type Order, orderFromRequest } from '../../shared/commands/order.js';
import type { Received } from '../../shared/dead-letters/dead-letters.js';
import { type Ingested, ingestEvents } from '../../shared/events/ingest.js';
import { Outage } from '../../shared/logging/outage.js';
import { Batcher } from '../../shared/loops/batcher.js';
import type { Runtime } from '../../shared/runtime/runtime.js';
import { openApiDocument } from './openapi.js';
import { problem, problemFrom, sendProblem } from './problem.js';
import type { Call, Route } from './route.js';
import { apiPrefix, routes } from './routes/all.js';
import { registerUnsubscribe } from './unsubscribe.js';

export interface ApiOptions {
  token: string;
  /** False until the schema is current. */
  isReady(): boolean;
}

interface Intake {
  commands: Batcher<Order, Reply>;
  events: Batcher<Received, Ingested>;
}

const actor = 'admin';
// Each item of a batch is held to the usual depth by itself, so that one bad item refuses no other.
const batchDepth = 1000;
// A report's template is its author's, and must get nothing of the reader's session.
const documentPolicy =
  "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const timeParameters = ['at', 'from', 'to'];

function bearsToken({ headers }: FastifyRequest, token: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(/^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? ''), digest(token));
}

function readBody(bytes: Buffer | null, { isBatch }: Route): unknown {
  try {
    return bytes?.length ? readJson(bytes, isBatch ? { maxBytes: limits.batchBytes, maxDepth: batchDepth } : {}) : {};
  } catch (error) {
    throw error instanceof Refusal ? refusal(error.code, '', `The body ${error.message}`) : error;
  }
}

function readQuery({ query }: FastifyRequest): Record<string, unknown> {
  // A form or a template leaves an unused filter empty.
  const given = Object.entries(query as object).filter(([, value]) => value !== '');
  // The plus sign of a time's offset, typed as it is, arrives as a space.
  const repaired = (name: string, value: unknown): unknown =>
    typeof value === 'string' && timeParameters.includes(name) ? value.replace(/(?<=:[\d.]+) (?=[\d:]+$)/, '+') : value;
  return Object.fromEntries(given.map(([name, value]) => [name, repaired(name, value)]));
}

function callOf(runtime: Runtime, intake: Intake, route: Route, request: FastifyRequest): Call {
  const bytes = (request.body as Buffer | undefined) ?? null;
  const headers = Object.entries(request.headers).filter(([name]) => !/authorization|cookie/.test(name));
  return {
    runtime,
    actor,
    path: route.path && parse(route.path, { ...(request.params as object) }),
    query: route.query && parse(route.query, readQuery(request)),
    headers: Object.fromEntries(headers.map(([name, value]) => [name, String(value)])),
    bytes,
    json: () => readBody(bytes, route),
    send: async (commands, addMode) => {
      const orders: Order[] = [];
      for (const command of commands) orders.push(await orderFromRequest(runtime, command, { actor, addMode }));
      return Promise.all(orders.map((order) => intake.commands.submit(order)));
    },
    ingest: (event) => intake.events.submit(event),
  };
}

export async function registerApi(server: FastifyInstance, runtime: Runtime, options: ApiOptions): Promise<void> {
  const intake: Intake = {
    commands: new Batcher(limits.commandsPerRequest, (orders) => applyCommands(runtime, orders)),
    events: new Batcher(500, (events) => ingestEvents(runtime, events)),
  };
  await server.register(helmet);
  // Belfry reads JSON itself, whatever the declared type, to keep every digit of long numbers.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes, done) => done(null, bytes));
  const outage = new Outage(runtime.log, 'Answering requests');
  server.setErrorHandler((error, _request, reply) => {
    const body = problemFrom(error);
    if (body.code === 'internal') runtime.log.error({ err: error }, 'A request hit a fault in Belfry');
    if (body.code === 'unavailable') outage.failed(error);
    return sendProblem(reply, body);
  });
  server.addHook('onResponse', async ({ url }, { statusCode }) => {
    if (statusCode < 300 && url.startsWith('/api/')) outage.recovered();
  });
  server.setNotFoundHandler(({ method }, reply) =>
    sendProblem(reply, problem('not-found', `There is no such ${method} route; /openapi.json lists them`)),
  );
  server.get('/openapi.json', async () => openApiDocument());
  registerUnsubscribe(server, runtime.store);

  const guard = async (request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply | undefined> => {
    if (!bearsToken(request, options.token)) {
      return sendProblem(reply, problem('unauthorized', 'Send a valid token, as "Authorization: Bearer TOKEN"'));
    }
    return options.isReady()
      ? undefined
      : sendProblem(reply, problem('unavailable', 'Belfry is starting; see /readyz'));
  };
  for (const route of routes) {
    server.route({
      method: route.method,
      url: apiPrefix + route.url.replace(/\{(\w+)\}/g, ':$1'),
      bodyLimit: route.isBatch ? limits.batchBytes : limits.messageBytes,
      onRequest: guard,
      handler: async (request, reply) => {
        const answer = await route.handle(callOf(runtime, intake, route, request));
        if (route.document) {
          return reply
            .header('content-security-policy', documentPolicy)
            .type(`${route.document}; charset=utf-8`)
            .send(answer);
        }
        return reply
          .code(route.status ?? 200)
          .type('application/json')
          .send(stringifyJson(answer));
      },
    });
  }
}
