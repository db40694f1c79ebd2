import { z } from 'zod';
import { incidentSchema, incidentStates } from '../../../schemas/alert.js';
import { namedChangeSchema } from '../../../schemas/belfry-file.js';
import { refusal } from '../../../schemas/errors.js';
import { actorLabel, choice, fields, jobKey, parse } from '../../../schemas/fields.js';
import {
  overrideSchema,
  personName,
  type Rota,
  type RotaStatus,
  rotaBodySchema,
  rotaName,
  rotaStatusSchema,
} from '../../../schemas/rota.js';
import { silenceRequestSchema, silenceSchema } from '../../../schemas/silence.js';
import { actorOf, requireGrant, requireSight, sees } from '../../../shared/core/access/access.js';
import { type AuditEvent, recordAuditEvents } from '../../../shared/core/commands/audit-event.js';
import { listIncidents, readIncident } from '../../../shared/features/alerts/read-incidents.js';
import { type Response, respond } from '../../../shared/features/alerts/respond.js';
import { createSilence, endSilence, listSilences } from '../../../shared/features/alerts/silences.js';
import {
  deleteRota,
  noSuchRota,
  putRota,
  readRotas,
  rotaStatusOf,
  withOverride,
  withoutOverrides,
} from '../../../shared/features/rotas/rotas.js';
import type { Store, Transaction } from '../../../shared/platform/store/store.js';
import { type Call, pageSchema, paging, type Route, recordCall, route, rowId } from '../route.js';
import { keyPrefix } from './jobs.js';

const idPath = z.object({ id: rowId });
const rotaPath = z.object({ name: rotaName });
const responseBody = fields({ actor: actorLabel });

function responseRoute(response: Response, lastPart: string, summary: string): Route {
  return route({
    operationId: `${response}Incident`,
    method: 'POST',
    url: `/incidents/{id}/${lastPart}`,
    summary,
    path: idPath,
    body: responseBody,
    action: `${response}-incident`,
    response: incidentSchema,
    handle: async ({ runtime: { store }, access, path: { id }, language, json }) => {
      await respond(store, access, response, [id], actorOf(access, parse(responseBody, json()).actor));
      return readIncident(store, access, id, language);
    },
  });
}

const incidentRoutes: Route[] = [
  route({
    operationId: 'listIncidents',
    method: 'GET',
    url: '/incidents',
    summary: 'List incidents, newest first.',
    query: fields({
      state: choice([...incidentStates, 'unresolved']).optional(),
      job: jobKey.optional(),
      prefix: keyPrefix,
      ...paging,
    }),
    response: pageSchema(incidentSchema),
    handle: ({ runtime, access: { prefixes }, query, language }) =>
      listIncidents(runtime.store, { ...query, prefixes, language }, query),
  }),
  route({
    operationId: 'getIncident',
    method: 'GET',
    url: '/incidents/{id}',
    summary: 'Read an incident.',
    path: idPath,
    response: incidentSchema,
    handle: ({ runtime, access, path, language }) => readIncident(runtime.store, access, path.id, language),
  }),
  responseRoute('acknowledge', 'ack', 'Say that somebody is on it, which stops its reminders and its escalation.'),
  responseRoute('resolve', 'resolve', 'End an incident that no success will end. The next problem opens a new one.'),
];

const silenceRoutes: Route[] = [
  route({
    operationId: 'listSilences',
    method: 'GET',
    url: '/silences',
    summary: 'List silences, newest first.',
    query: fields({ state: choice(['active', 'ended', 'all']).default('active'), ...paging }),
    response: pageSchema(silenceSchema),
    handle: ({ runtime, access, query }) => listSilences(runtime.store, access, query.state, query),
  }),
  route({
    operationId: 'createSilence',
    method: 'POST',
    url: '/silences',
    summary: 'Hold back the alerts of some jobs for a time. What is still wrong at its end is told then.',
    body: silenceRequestSchema,
    action: 'silence',
    status: 201,
    response: silenceSchema,
    handle: ({ runtime, access, json }) => {
      const request = parse(silenceRequestSchema, json());
      return runtime.store.transaction(async (transaction) => {
        const silence = await createSilence(transaction, access, request);
        const event: AuditEvent = { type: 'silence', data: silence, result: 'created' };
        await recordAuditEvents(transaction, { actor: silence.createdBy, via: 'http' }, [event], transaction.now);
        return silence;
      });
    },
  }),
  route({
    operationId: 'endSilence',
    method: 'DELETE',
    url: '/silences/{id}',
    summary: 'End a silence now.',
    path: idPath,
    action: 'silence',
    response: silenceSchema,
    handle: (call) =>
      call.runtime.store.transaction(async (transaction) => {
        const { silence, changed } = await endSilence(transaction, call.access, call.path.id);
        if (changed)
          await recordCall(call, transaction, { type: 'silence', data: silence, result: 'deleted' }, transaction.now);
        return silence;
      }),
  }),
];

async function readRotaStatus(store: Store, name: string): Promise<RotaStatus> {
  const [rota] = await readRotas(store, [name]);
  if (!rota) throw noSuchRota(name);
  return rotaStatusOf(rota, await store.now());
}

const savedRotaSchema = rotaStatusSchema.extend({ change: namedChangeSchema.shape.change });

async function saveRota(
  call: Call<{ name: string }>,
  make: (transaction: Transaction) => Promise<Rota>,
): Promise<unknown> {
  const { store, settings } = call.runtime;
  requireGrant(call.access, 'rotas', call.path.name, 'name');
  const change = await store.transaction(async (transaction) => {
    const data = await make(transaction);
    const { change: result, ...difference } = await putRota(transaction, data, settings.timezone);
    if (result !== 'unchanged')
      await recordCall(call, transaction, { type: 'rota', data, result, ...difference }, transaction.now);
    return result;
  });
  return { ...(await readRotaStatus(store, call.path.name)), change };
}

const rotaRoutes: Route[] = [
  route({
    operationId: 'listRotas',
    method: 'GET',
    url: '/rotas',
    summary: 'List rotas, each with who is on call.',
    response: pageSchema(rotaStatusSchema),
    handle: async ({ runtime: { store }, access }) => {
      const now = await store.now();
      const rotas = (await readRotas(store)).filter(({ name }) => sees(access, 'rotas', name));
      return { items: rotas.map((rota) => rotaStatusOf(rota, now)), nextCursor: null };
    },
  }),
  route({
    operationId: 'getRota',
    method: 'GET',
    url: '/rotas/{name}',
    summary: 'Read a rota, with who is on call.',
    path: rotaPath,
    response: rotaStatusSchema,
    handle: ({ runtime, access, path: { name } }) => {
      requireSight(access, 'rotas', name, 'name');
      return readRotaStatus(runtime.store, name);
    },
  }),
  route({
    operationId: 'putRota',
    method: 'PUT',
    url: '/rotas/{name}',
    summary: 'Save a rota, with all its overrides.',
    path: rotaPath,
    body: rotaBodySchema,
    action: 'rota',
    response: savedRotaSchema,
    handle: (call) =>
      saveRota(call, async () => {
        const { name } = call.path;
        const { onCall: _onCall, next: _next, change: _change, ...given } = parse(rotaBodySchema, call.json());
        if ((given.name ?? name) !== name) throw refusal('invalid', 'name', 'must match the path, or be left out');
        return { overrides: [], ...given, name };
      }),
  }),
  route({
    operationId: 'addRotaOverride',
    method: 'POST',
    url: '/rotas/{name}/overrides',
    summary: 'Put a person on call for a time. Overrides that have ended are dropped.',
    path: rotaPath,
    body: overrideSchema,
    action: 'rota',
    response: savedRotaSchema,
    handle: (call) =>
      saveRota(call, (transaction) => withOverride(transaction, call.path.name, parse(overrideSchema, call.json()))),
  }),
  route({
    operationId: 'removeRotaOverrides',
    method: 'DELETE',
    url: '/rotas/{name}/overrides',
    summary: "Remove all of one person's overrides.",
    path: rotaPath,
    query: fields({ person: personName }),
    action: 'rota',
    response: savedRotaSchema,
    handle: (call) => saveRota(call, (transaction) => withoutOverrides(transaction, call.path.name, call.query.person)),
  }),
  route({
    operationId: 'deleteRota',
    method: 'DELETE',
    url: '/rotas/{name}',
    summary: 'Delete a rota. The jobs that name it get a warning.',
    path: rotaPath,
    action: 'rota',
    response: namedChangeSchema,
    handle: (call) => {
      requireGrant(call.access, 'rotas', call.path.name, 'name');
      return call.runtime.store.transaction(async (transaction) => {
        const replaced = await deleteRota(transaction, call.path.name);
        await recordCall(
          call,
          transaction,
          { type: 'rota', data: call.path, replaced, result: 'deleted' },
          transaction.now,
        );
        return { ...call.path, change: 'deleted' };
      });
    },
  }),
];

export const onCallRoutes: Route[] = [...incidentRoutes, ...silenceRoutes, ...rotaRoutes];
