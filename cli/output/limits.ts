import type { LimitUse } from '../../schemas/flow.js';
import { facts, section, table } from './table.js';
import { showTime } from './time.js';

function limitTable(limits: LimitUse['limits']): string {
  return table(limits, {
    KIND: ({ kind }) => kind,
    LIMIT: ({ limit }) => limit,
    BY: ({ by }) => by,
    GROUP: ({ group }) => group,
    USED: ({ used }) => used,
    'PAUSED UNTIL': ({ pausedUntil }) => showTime(pausedUntil),
  });
}

function keyTable(keys: LimitUse['keys']): string {
  return table(keys, {
    KEY: ({ values }) =>
      Object.entries(values)
        .map(([source, value]) => `${source}=${value}`)
        .join(', '),
    WAITING: ({ waiting }) => waiting,
    RUNNING: ({ running }) => running,
    'WAITS FOR': ({ waitsFor }) => waitsFor,
  });
}

function breakerFacts({ state, until, failingSince, cause }: NonNullable<LimitUse['breaker']>): string {
  return facts({ State: state, 'Next try': showTime(until), 'Failing since': showTime(failingSince), Cause: cause });
}

export function limitUseDetails(job: string, { limits, keys, breaker }: LimitUse): string {
  const parts = [
    limits.length > 0 && limitTable(limits),
    keys.length > 0 && section('Busiest keys', keyTable(keys)),
    breaker && section('Breaker', breakerFacts(breaker)),
  ];
  return parts.filter(Boolean).join('\n\n') || `${job} has no concurrency, rate or breaker.`;
}
