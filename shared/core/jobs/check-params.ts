import { refusal, within } from '../../../schemas/errors.js';
import { parse } from '../../../schemas/fields.js';
import { builtInParams, type NotifyParams, notifyParamsSchema, poolParamsSchema } from '../../../schemas/handlers.js';
import { type JobDefinition, poolOf } from '../../../schemas/job.js';
import { isReportKind } from '../../../schemas/report.js';
import { canonicalZone } from '../../base/schedule/zone.js';
import { checkTemplate } from '../../base/templates/liquid.js';
import { type DigestParams, digestParamsSchema } from '../../features/digest/params.js';

function checkNotify({ title = '', text = '', to = [] }: NotifyParams): void {
  within('title', () => checkTemplate(title));
  within('text', () => checkTemplate(text));
  for (const address of to) within('to', () => checkTemplate(address));
}

function checkDigest({ templates = {}, sources }: DigestParams): void {
  for (const [name, template] of Object.entries(templates)) within(`templates.${name}`, () => checkTemplate(template));
  for (const [index, { timezone }] of sources.entries()) {
    if (timezone) within(`sources.${index}`, () => canonicalZone(timezone));
  }
}

/** Refuses at once what a built-in handler would only refuse when it runs. */
export function checkParams(definition: JobDefinition): void {
  const { handler, params = {}, shards = 1 } = definition;
  if (isReportKind(handler) && shards !== 1) throw refusal('invalid', 'shards', 'must be 1: a report is built whole');
  within('params', () => {
    const schema = builtInParams.get(handler);
    if (schema) parse(schema, params);
    if (handler === 'notify') checkNotify(parse(notifyParamsSchema, params));
    if (handler === 'digest') checkDigest(parse(digestParamsSchema, params));
    if (handler === 'pool') within('hashKey', () => checkTemplate(parse(poolParamsSchema, params).hashKey ?? ''));
  });
  if (shards === 'broadcast' && !poolOf(definition))
    throw refusal('invalid', 'shards', 'can be broadcast only with the handler pool or xxl-job');
}
