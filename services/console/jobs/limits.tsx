import { Group, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import type { BreakerStatus, LimitUse } from '../../../schemas/flow.js';
import type { Job } from '../../../schemas/job.js';
import { useApi } from '../api/queries.js';
import { api } from '../api/request.js';
import { may } from '../api/session.js';
import { BreakerState } from '../components/breaker-state.js';
import { Loaded } from '../components/loaded.js';
import { Card, Facts } from '../components/page.js';
import { Table } from '../components/table.js';
import { type Action, Actions } from '../forms/action.js';
import { formatTime } from '../i18n/times.js';
import { formatNumber, type Phrase, t } from '../i18n/words.js';

const kindNames: Record<NonNullable<LimitUse['keys'][number]['waitsFor']>, Phrase> = {
  concurrency: 'Concurrency',
  rate: 'Rate limit',
  breaker: 'Breaker',
};
const mostCounted = 10_000;

function mono(text: string | null | undefined): ReactNode {
  return text && <span className="mono">{text}</span>;
}

function Use({ used, pausedUntil }: LimitUse['limits'][number]): ReactNode {
  return (
    <>
      {used === null ? <span className="quiet">{t('Counted for each key')}</span> : formatNumber(used)}
      {pausedUntil && (
        <div className="toned small" data-tone="warn">
          {t('The target has paused it until {time}', { time: formatTime(pausedUntil) })}
        </div>
      )}
    </>
  );
}

function LimitTable({ limits }: Pick<LimitUse, 'limits'>): ReactNode {
  return (
    <Table
      rows={limits}
      keyOf={(limit) => limits.indexOf(limit)}
      columns={[
        { name: t('Type'), isWhole: true, cell: ({ kind }) => t(kindNames[kind]) },
        { name: t('Limit'), cell: ({ limit }) => limit },
        { name: t('For each'), cell: ({ by }) => mono(by) },
        { name: t('Group'), cell: ({ group }) => group },
        { name: t('In use'), cell: (limit) => <Use {...limit} /> },
      ]}
    />
  );
}

function KeyTable({ keys }: Pick<LimitUse, 'keys'>): ReactNode {
  return (
    <div>
      <Title order={3} size="h6">
        {t('Busiest keys')}
      </Title>
      <Table
        rows={keys}
        keyOf={(key) => keys.indexOf(key)}
        columns={[
          {
            name: t('Value'),
            cell: ({ values }) =>
              Object.entries(values).map(([source, value]) => (
                <div key={source} className="mono">
                  <span className="quiet">{source}</span> {value}
                </div>
              )),
          },
          {
            name: t('Waiting'),
            isWhole: true,
            cell: ({ waiting }) => `${formatNumber(waiting)}${waiting >= mostCounted ? '+' : ''}`,
          },
          { name: t('Running'), isWhole: true, cell: ({ running }) => running !== null && formatNumber(running) },
          { name: t('Waits for'), isWhole: true, cell: ({ waitsFor }) => waitsFor && t(kindNames[waitsFor]) },
        ]}
      />
    </div>
  );
}

function reset(job: string): Action {
  return {
    label: t('Reset'),
    question: t('Close the breaker of {name}?', { name: job }),
    effect: t('Its waiting runs start now. If they fail, they use their retries until it opens again.'),
    perform: () => api('POST', `/jobs/${job}/reset`).then(() => t('The breaker is closed.')),
  };
}

function Breaker({ job, status }: { job: string; status: BreakerStatus }): ReactNode {
  return (
    <Group align="start" gap="xs">
      <div style={{ flex: '1 1 8rem', minWidth: 0 }}>
        <div className="quiet small">{t('Breaker')}</div>
        <BreakerState {...status} />
      </div>
      <Actions of={[may('operator') && status.state !== 'closed' && reset(job)]} />
    </Group>
  );
}

function LimitsCard({ job: { key, fairBy, expireAfter } }: { job: Job }): ReactNode {
  return (
    <Card title={t('Flow control')}>
      <Loaded query={useApi<LimitUse>(`/jobs/${key}/limits`, {}, 3000)}>
        {(use) => (
          <>
            {use.breaker && <Breaker job={key} status={use.breaker} />}
            {(fairBy || expireAfter) && (
              <Facts
                of={[
                  [t('Take turns by'), mono(fairBy)],
                  [t('Expire a waiting run after'), expireAfter],
                ]}
              />
            )}
            {use.limits.length > 0 && <LimitTable limits={use.limits} />}
            {use.keys.length > 0 && <KeyTable keys={use.keys} />}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** Nothing, for a job that holds no run back. */
export function Limits({ job }: { job: Job }): ReactNode {
  const { concurrency, rate, fairBy, breaker, expireAfter } = job;
  return [concurrency, rate, fairBy, breaker, expireAfter].flat().some(Boolean) && <LimitsCard job={job} />;
}
