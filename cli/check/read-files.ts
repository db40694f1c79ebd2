import { z } from 'zod';
import { type CalendarDefinition, calendarSchema } from '../../schemas/calendar.js';
import type { Channel } from '../../schemas/channel.js';
import { refusal } from '../../schemas/errors.js';
import { parse } from '../../schemas/fields.js';
import { type JobDefinition, jobDefinitionSchema } from '../../schemas/job.js';
import { asText, checkDepth, isRecord } from '../../schemas/json.js';
import { limits } from '../../schemas/limits.js';
import { topicsUnder } from '../../schemas/messages.js';
import { type Pool, poolSchema } from '../../schemas/pool.js';
import { type Rota, rotaSchema } from '../../schemas/rota.js';
import { canonicalZone } from '../../shared/base/schedule/zone.js';
import { resolveDefinition } from '../../shared/core/jobs/check.js';
import { belfryFileSchema } from '../../shared/features/belfry-file/schema.js';
import { channelSchema } from '../../shared/features/channels/schema.js';
import { type Environment, readEnvironment } from '../../shared/platform/runtime/settings.js';
import { maxDepth, readSource } from '../belfry-file.js';
import { isRepeat } from '../merge-files.js';
import type { Findings, Place } from './findings.js';
import { type Item, type ItemRules, readItem } from './read-item.js';

interface Values {
  jobs: JobDefinition;
  channels: Channel;
  calendars: CalendarDefinition;
  pools: Pool;
  rotas: Rota;
}
export type Kind = keyof Values;

/** All that the files define, by key or name. */
export type Defined = { [Each in Kind]: Map<string, Item<Values[Each]>> };
type Rules = { [Each in Kind]: ItemRules<Values[Each]> & { most: number } };

/** For a job whose own is at fault. No built-in handler has this name. */
export const standInHandler = 'unknown-handler';

function rulesOf(environment: Environment): Rules {
  const { BELFRY_TIMEZONE: timezone = 'UTC', BELFRY_TOPIC_PREFIX: prefix } = readEnvironment(environment);
  const server = { timezone, topics: topicsUnder(prefix) };
  return {
    jobs: {
      schema: jobDefinitionSchema,
      most: limits.jobsPerFile,
      standIns: { key: 'unknown', handler: standInHandler },
      needs: {
        shards: 'handler',
        'expect.doneWithin': 'trigger',
        'expect.doneBy.onDayOff': 'trigger',
        'trigger.cron': 'trigger.dialect',
        'trigger.onDayOff': 'trigger.calendar',
        'trigger.event': 'trigger.event.each',
      },
      resolve: (job) => resolveDefinition(job, server),
    },
    channels: { schema: channelSchema, most: limits.channels },
    calendars: { schema: calendarSchema, most: limits.calendars },
    pools: { schema: poolSchema, most: limits.pools },
    rotas: {
      schema: rotaSchema,
      most: limits.rotas,
      resolve: (rota) => ({ ...rota, timezone: canonicalZone(rota.timezone ?? timezone) }),
    },
  };
}

function whyNotAgain(first: Item<unknown>, again: Item<unknown>, name: string): string | undefined {
  if (first.file === again.file) return `"${name}" is defined twice`;
  const isAlike = !first.isSound || !again.isSound || isRepeat(first.asWritten, again.asWritten);
  return isAlike ? undefined : `"${name}" is defined differently in ${first.file}:${first.source?.lineOf(first.field)}`;
}

async function readList<Each extends Kind>(
  kind: Each,
  list: unknown[],
  file: Place,
  { rules, defined, findings }: { rules: Rules; defined: Defined; findings: Findings },
): Promise<void> {
  const { most } = rules[kind];
  const nameField = kind === 'jobs' ? 'key' : 'name';
  const inFile = new Map<string, Item<unknown>>();
  await findings.passes('error', { ...file, field: kind }, () => parse(z.array(z.unknown()).max(most), list));
  for (const [index, given] of list.slice(0, most).entries()) {
    const item = readItem<Values[Each]>(given, { ...file, field: `${kind}.${index}` }, rules[kind], findings);
    if (!isRecord(given) || (given[nameField] ?? null) === null) continue;
    const name = asText(given[nameField]);
    const first = inFile.get(name) ?? defined[kind].get(name);
    const message = first && whyNotAgain(first, item, name);
    if (message) findings.add('error', item, { field: nameField, message });
    if (!first) defined[kind].set(name, item);
    inFile.set(name, item);
  }
}

/** Checks each item of each file by itself. */
export async function readFiles(paths: string[], environment: Environment, findings: Findings): Promise<Defined> {
  const rules = rulesOf(environment);
  const defined: Defined = {
    jobs: new Map(),
    channels: new Map(),
    calendars: new Map(),
    pools: new Map(),
    rotas: new Map(),
  };
  const isKind = (name: string): name is Kind => Object.hasOwn(defined, name);
  for (const path of paths) {
    const file: Place = { file: path, field: '' };
    await findings.passes('error', file, async () => {
      file.source = readSource(path, environment, (message) => refusal('invalid', '', message));
      const { value, faults } = file.source;
      for (const { line, message, isUnsetVariable } of faults) {
        if (!isUnsetVariable) findings.add('error', file, { field: '', message }, line);
        else findings.add('warning', file, { field: '', message: `${message}, so this value is not checked` }, line);
      }
      if (value === undefined) return;
      checkDepth(value, maxDepth);
      const outline = isRecord(value) ? { ...value } : value;
      for (const [kind, list] of isRecord(value) ? Object.entries(value) : []) {
        if (!isKind(kind) || !Array.isArray(list)) continue;
        await readList(kind, list, file, { rules, defined, findings });
        Object.assign(Object(outline), { [kind]: [] });
      }
      parse(belfryFileSchema, outline);
    });
  }
  return defined;
}
