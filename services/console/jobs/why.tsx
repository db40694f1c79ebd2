import type { ReactNode } from 'react';
import type { Explanation } from '../../../schemas/run.js';
import { useApi } from '../api/queries.js';
import { FilterBar, TextFilter, TimeFilter, useFilters } from '../components/filters.js';
import { Loaded } from '../components/loaded.js';
import { Note } from '../components/page.js';
import { withShownTimes } from '../i18n/times.js';
import { t } from '../i18n/words.js';
import { RunTable } from '../runs/run-table.js';

export function Why({ job }: { job: string }): ReactNode {
  const { at, key } = useFilters().filters;
  return (
    <>
      <FilterBar>
        <TimeFilter name="at" label={t('When you expected it')} />
        <TextFilter name="key" label={t('Or the key you expected')} />
      </FilterBar>
      <Loaded query={useApi<Explanation>(`/jobs/${job}/why`, key ? { key } : { at })}>
        {({ sentences, runs }) => (
          <>
            <Note tone="busy">{withShownTimes(sentences)}</Note>
            {runs.length > 0 && <RunTable runs={runs} />}
          </>
        )}
      </Loaded>
    </>
  );
}
