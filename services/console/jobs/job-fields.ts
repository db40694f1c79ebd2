import type { Page, WorkerInfo } from '../../../schemas/messages.js';
import { useApi } from '../api/queries.js';
import type { FieldSpec } from '../forms/fields.js';
import { optionsOf, t } from '../words/words.js';

/** The names that the editor suggests. */
export type Known = Record<'handlers' | 'queues' | 'channels' | 'calendars', string[]>;

export function useKnown(): Known {
  const workers = useApi<Page<WorkerInfo>>('/workers', {}, false).data?.items ?? [];
  const channels = useApi<Page<{ name: string }>>('/channels', {}, false).data?.items ?? [];
  const calendars = useApi<Page<{ name: string }>>('/calendars', {}, false).data?.items ?? [];
  const distinct = (names: string[]): string[] =>
    [...new Set(names)].filter((name) => !name.startsWith('belfry.')).sort();
  return {
    handlers: distinct(workers.flatMap(({ handlers }) => handlers)),
    queues: distinct(workers.flatMap(({ queues }) => Object.keys(queues))),
    channels: distinct(channels.map(({ name }) => name)),
    calendars: distinct(calendars.map(({ name }) => name)),
  };
}

export function nameFields(isNew: boolean): FieldSpec[] {
  return [
    { path: 'key', label: t('Key'), example: 'orders.close-unpaid', kind: 'code', isNeeded: true, isFixed: !isNew },
    { path: 'name', label: t('Name') },
  ];
}

function paramFields(handler: unknown, { channels }: Known): FieldSpec[] {
  switch (handler) {
    case 'http':
      return [
        { path: 'params.url', label: 'URL', example: 'https://orders.internal/close', kind: 'code', isNeeded: true },
        {
          path: 'params.method',
          label: t('Method'),
          example: 'POST',
          suggestions: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
        },
        {
          path: 'params.headers',
          label: t('Headers'),
          example: `Authorization: Bearer \${secret:ORDERS}`,
          kind: 'yaml',
        },
        { path: 'params.body', label: t('Body'), example: t('Left empty, the run is sent.'), kind: 'yaml' },
      ];
    case 'publish':
      return [{ path: 'params.topic', label: t('Topic'), kind: 'code', isNeeded: true }];
    case 'shell':
      return [{ path: 'params.command', label: t('Command'), kind: 'lines', isNeeded: true }];
    case 'notify':
      return [
        { path: 'params.channel', label: t('Channel'), suggestions: channels, isNeeded: true },
        { path: 'params.title', label: t('Title') },
        { path: 'params.text', label: t('Text'), hint: t('Liquid over the run, with Markdown.'), kind: 'lines' },
      ];
    default:
      return [{ path: 'params', label: t('Parameters'), hint: t('Optional. JSON or YAML.'), kind: 'yaml' }];
  }
}

export function workFields(handler: unknown, known: Known): FieldSpec[] {
  return [
    { path: 'handler', label: t('Handler'), example: 'http', suggestions: known.handlers, isNeeded: true },
    { path: 'queue', label: t('Queue'), suggestions: known.queues },
    ...paramFields(handler, known),
  ];
}

export function policyFields({ channels }: Known): FieldSpec[] {
  return [
    { path: 'timeout', label: t('Timeout'), example: '1h' },
    { path: 'retry.delays', label: t('Waits before each retry'), example: '10s, 1m, 5m', kind: 'list' },
    {
      path: 'overlap',
      label: t('If a run is still unfinished'),
      options: optionsOf({
        '': 'Default for the trigger',
        skip: 'Skip the new one',
        queue: 'Wait for it',
        replace: 'Replace it',
        allow: 'Run both',
      }),
    },
    {
      path: 'misfire',
      label: t('If slots were missed'),
      options: optionsOf({ once: 'Run once', skip: 'Skip them', all: 'Run them all' }),
    },
    {
      path: 'onUnknown',
      label: t('If the outcome is unknown'),
      options: optionsOf({ retry: 'Retry', confirm: 'Wait for confirmation', fail: 'Fail the run' }),
    },
    {
      path: 'suspendAfter',
      label: t('Suspend after this many failures in a row'),
      example: t('Never'),
      kind: 'number',
    },
    { path: 'owner.name', label: t('Owner') },
    { path: 'owner.channel', label: t('Channel for alerts'), suggestions: channels },
  ];
}
