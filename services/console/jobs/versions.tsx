import { Group, NativeSelect } from '@mantine/core';
import { History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { JobOrDeleted } from '../../../schemas/job.js';
import type { JobVersion, VersionDiff } from '../../../schemas/version.js';
import { useApi } from '../api/queries.js';
import { api } from '../api/request.js';
import { may } from '../api/session.js';
import { FieldChanges } from '../components/field-changes.js';
import { Empty, Loaded } from '../components/loaded.js';
import { PagedTable } from '../components/table.js';
import { Code, Folded, Time } from '../components/values.js';
import { type Action, Actions } from '../forms/action.js';
import { toYaml } from '../forms/yaml.js';
import { t } from '../i18n/words.js';

const mostChangesShown = 6;

function Difference({ job, from, to }: { job: string; from: number; to: number }): ReactNode {
  return (
    <Loaded query={useApi<VersionDiff>(`/jobs/${job}/diff`, { from, to }, false)}>
      {({ fields }) =>
        fields.length > 0 ? <FieldChanges of={fields} /> : <div>{t('These versions are the same.')}</div>
      }
    </Loaded>
  );
}

function rollback({ key, version: current }: JobOrDeleted, version: number): Action {
  return {
    label: t('Roll back'),
    question: t('Roll {job} back to version {version}?', { job: key, version }),
    effect: (
      <>
        <p style={{ marginTop: 0 }}>
          {t(
            'It is saved as a new version, with these changes. The next apply of a file that has this job replaces it.',
          )}
        </p>
        <Difference job={key} from={current} to={version} />
      </>
    ),
    perform: () => api('POST', `/jobs/${key}/rollback`, { version }).then(() => t('The job was rolled back.')),
  };
}

function restoration({ key }: JobOrDeleted, version: number): Action {
  return {
    label: t('Restore'),
    question: t('Restore {job} as it was in version {version}?', { job: key, version }),
    effect: t('It comes back stopped. The timers and runs that were cancelled with it stay cancelled.'),
    perform: () =>
      api('POST', `/jobs/${key}/rollback`, { version }).then(() =>
        t('The job was restored. Start it when you are ready.'),
      ),
  };
}

function Comparison({ job, versions }: { job: string; versions: JobVersion[] }): ReactNode {
  const numbers = versions.map(({ version }) => version);
  const [{ from = numbers[1], to = numbers[0] }, choose] = useState<{ from?: number; to?: number }>({});
  if (from === undefined || to === undefined) return null;
  const data = numbers.map(String);
  return (
    <Folded label={t('Compare two versions')}>
      <Group my="xs" gap="xs">
        <NativeSelect
          label={t('From version')}
          data={data}
          value={from}
          onChange={({ target }) => choose({ from: Number(target.value), to })}
        />
        <NativeSelect
          label={t('To version')}
          data={data}
          value={to}
          onChange={({ target }) => choose({ from, to: Number(target.value) })}
        />
      </Group>
      <Difference job={job} from={from} to={to} />
    </Folded>
  );
}

function Change({ version, restores, fields, definition }: JobVersion): ReactNode {
  return (
    <>
      {version === 1 && <div>{t('The job was created.')}</div>}
      {restores !== null && <div>{t('A rollback to version {version}', { version: restores })}</div>}
      {fields && <FieldChanges of={fields} most={mostChangesShown} />}
      <Folded label={t('Definition')}>
        <Code>{toYaml(definition)}</Code>
      </Folded>
    </>
  );
}

export function Versions({ job }: { job: string }): ReactNode {
  const { data } = useApi<JobOrDeleted>(`/jobs/${job}`, { deleted: 'true' });
  const current = data?.state === 'deleted' ? undefined : data;
  return (
    <PagedTable<JobVersion>
      path={`/jobs/${job}/versions`}
      keyOf={({ version }) => version}
      above={(versions) => <Comparison job={job} versions={versions} />}
      empty={<Empty icon={History} title={t('No changes on record')} />}
      columns={[
        {
          name: t('Version'),
          isWhole: true,
          cell: ({ version }) => (
            <>
              {version} {version === current?.version && <span className="quiet small">{t('Current')}</span>}
            </>
          ),
        },
        { name: t('Time'), isWhole: true, cell: ({ savedAt }) => <Time at={savedAt} withRelative /> },
        { name: t('Who'), cell: ({ savedBy }) => savedBy },
        { name: t('Change'), cell: (version) => <Change {...version} /> },
        {
          cell: ({ version }) =>
            data &&
            version !== current?.version &&
            may('operator') && (
              <Actions row={`${t('Version')} ${version}`} of={[(current ? rollback : restoration)(data, version)]} />
            ),
        },
      ]}
    />
  );
}
