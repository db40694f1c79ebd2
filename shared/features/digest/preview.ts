import type { CalendarDefinition } from '../../../schemas/calendar.js';
import { Refusal, within } from '../../../schemas/errors.js';
import { parse } from '../../../schemas/fields.js';
import type { JobDefinition } from '../../../schemas/job.js';
import { topicsUnder } from '../../../schemas/messages.js';
import { buildCalendar, calendarDaysOf } from '../../base/schedule/calendar.js';
import { Secrets } from '../../base/secrets.js';
import { resolveDefinition } from '../../core/jobs/check.js';
import { OutboundClient } from '../../platform/outbound/client.js';
import { createDial } from '../../platform/outbound/dial.js';
import type { Settings } from '../../platform/runtime/settings.js';
import { editionInfoOf } from '../reports/edition.js';
import { type BuiltDigest, buildDigest } from './build.js';
import { Memory } from './memory.js';
import { digestParamsSchema } from './params.js';
import { firstEditionSince, Windows } from './window.js';

/** Builds the digest as its first run would, with no store. A calendar that is not built in or given is left out. */
export async function previewDigest(
  job: JobDefinition,
  settings: Settings,
  plannedAt: number,
  calendars: CalendarDefinition[] = [],
): Promise<BuiltDigest & { day: string }> {
  const { timezone = 'UTC', topicPrefix, outbound } = settings;
  const secrets = new Secrets(settings.secrets);
  const resolved = resolveDefinition(job, { timezone, topics: topicsUnder(topicPrefix) });
  const params = within('params', () => parse(digestParamsSchema, secrets.fill(job.params ?? {})));
  const { trigger } = resolved;
  const own = calendars.find(({ name }) => name === trigger?.calendar);
  const calendar = trigger?.calendar ? buildCalendar(trigger.calendar, own && calendarDaysOf(own)) : undefined;
  const since = firstEditionSince(trigger, calendar, { createdAt: plannedAt, plannedAt });
  const context = {
    client: new OutboundClient(createDial(outbound)),
    history: { windows: new Windows(params, plannedAt, since), memory: new Memory() },
    secrets,
    signal: new AbortController().signal,
  };
  const info = editionInfoOf(resolved, params, plannedAt, timezone);
  const built = await buildDigest(params, info, context).catch((error: unknown) => {
    throw error instanceof Refusal ? error.under('params') : error;
  });
  return { ...built, day: info.day };
}
