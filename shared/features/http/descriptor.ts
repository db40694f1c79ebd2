import { within } from '../../../schemas/errors.js';
import type { JobSettings } from '../../../schemas/job.js';
import { describeHandler, type HandlerDescriptor } from '../../core/handlers/descriptor.js';
import { checkConditions } from './conditions.js';
import { httpParamsSchema, type RequestParams } from './params.js';
import { shownRequest } from './request.js';
import { checkTemplates, RequestTemplates, templatesShowInput } from './templates.js';

export function checkRequest(params: RequestParams): void {
  within('params', () => {
    checkTemplates(params);
    checkConditions(params);
  });
}

/** As other tools write a variable: `{id}`, `${input.id}` or `${secrets.NAME}`. */
const foreignTag = /\$?(?<!\{)\{[A-Za-z_][\w.]*\}/;

export function requestWarnings({ params }: JobSettings): string[] {
  const [found] =
    foreignTag.exec([params.url, params.path, params.confirmUrl, ...Object.values(params.headers ?? {})].join(' ')) ??
    [];
  return found
    ? [
        `Its request has ${found}, which is sent as it is. For a value, write {{ input.NAME }}; for a secret, \${secret:NAME}.`,
      ]
    : [];
}

/** By default the body is the run. */
export function requestUsesInput({ params }: JobSettings): boolean {
  const sendsRun = (params.body ?? null) === null && !/^\s*(GET|HEAD)\s*$/i.test(String(params.method));
  return sendsRun || templatesShowInput(params);
}

export const sendingRequests: Pick<HandlerDescriptor, 'fillsOwnSecrets' | 'canConfirm'> = {
  // They go in after rendering, so that no template reads one and no value names one.
  fillsOwnSecrets: true,
  canConfirm: ({ params }) => Boolean(params.confirmUrl),
};

export const http = describeHandler({
  name: 'http',
  service: 'runner',
  params: httpParamsSchema,
  implementation: () => import('./handler.js'),
  ...sendingRequests,
  check: (params) => checkRequest(params),
  previewRequest: (params, run, timezone) => {
    const templates = new RequestTemplates(run, timezone, String);
    return { url: templates.url('url', params.url), ...shownRequest(run, params, templates) };
  },
  usesInput: requestUsesInput,
  warnings: async (settings) => requestWarnings(settings),
});
