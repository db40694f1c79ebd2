import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AuditEntry } from '../../../schemas/messages.js';
import { toJson } from '../api/json.js';
import { FilterBar, TextFilter, useFilters } from '../components/filters.js';
import { Empty, NoMatch } from '../components/loaded.js';
import { Card, Page } from '../components/page.js';
import { State } from '../components/states.js';
import { PagedTable } from '../components/table.js';
import { Folded, JobLink, Json, shorten, Time } from '../components/values.js';
import { isDraft } from '../forms/draft.js';
import { t } from '../i18n/words.js';

const mostChangesShown = 6;

function changesOf(before: unknown, after: unknown, path: string[] = []): string[] {
  if (isDraft(before) && isDraft(after)) {
    return Object.keys({ ...before, ...after }).flatMap((name) =>
      changesOf(before[name], after[name], [...path, name]),
    );
  }
  const [was, is] = [before, after].map((value) => (typeof value === 'string' ? value : toJson(value)) || '–');
  return was === is ? [] : [`${path.join('.')}: ${shorten(was ?? '', 60)} → ${shorten(is ?? '', 60)}`];
}

function Change({ data, before, after, result, error }: AuditEntry): ReactNode {
  const changes = before && after ? changesOf(before, after) : [];
  return (
    <>
      <div>{error}</div>
      <div className="mono" style={{ whiteSpace: 'pre-line' }}>
        {changes.slice(0, mostChangesShown).join('\n')}
        {changes.length > mostChangesShown && '\n…'}
      </div>
      <Folded label={t('Details')}>
        <Json value={{ data, before, after, result }} />
      </Folded>
    </>
  );
}

export function AuditTable({ job, isFiltered }: { job?: string; isFiltered?: boolean }): ReactNode {
  return (
    <PagedTable<AuditEntry>
      path="/audit"
      query={{ job, limit: 25 }}
      keyOf={({ id }) => id}
      empty={isFiltered ? <NoMatch /> : <Empty icon={ScrollText} title={t('No changes on record')} />}
      columns={[
        { name: t('Time'), isWhole: true, cell: ({ at }) => <Time at={at} withRelative /> },
        {
          name: t('Who'),
          cell: ({ actor, via }) => (
            <>
              {actor}
              <div className="quiet small">{{ kafka: 'Kafka', http: 'HTTP', file: t('File') }[via]}</div>
            </>
          ),
        },
        {
          name: t('What'),
          cell: (entry) => (
            <>
              <div className="mono">{entry.type}</div>
              <JobLink job={entry.job} />
            </>
          ),
        },
        { name: t('Result'), isWhole: true, cell: ({ ok }) => <State of={ok ? 'applied' : 'refused'} /> },
        { name: t('Change'), cell: (entry) => <Change {...entry} /> },
      ]}
    />
  );
}

export function AuditPage(): ReactNode {
  const { job } = useFilters().filters;
  return (
    <Page title={t('Audit')} summary={t('Who changed what, and what was refused.')}>
      <Card>
        <FilterBar>
          <TextFilter name="job" label={t('Job')} hint={t('The whole key')} />
        </FilterBar>
        <AuditTable job={job} isFiltered={Boolean(job)} />
      </Card>
    </Page>
  );
}
