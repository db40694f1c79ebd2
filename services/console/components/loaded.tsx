import { Button, Skeleton, Stack, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { CloudOff, Inbox, type LucideIcon, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { isGone } from '../api/request.js';
import { formatTime } from '../i18n/times.js';
import { t } from '../i18n/words.js';
import { Note } from './page.js';

interface EmptyProps {
  title: string;
  hint?: string;
  icon?: LucideIcon;
  children?: ReactNode;
}

export function Empty({ title, hint, icon: Icon = Inbox, children }: EmptyProps): ReactNode {
  return (
    <Stack align="center" gap={6} py="xl" ta="center" maw="32rem" mx="auto">
      <Icon size={28} strokeWidth={1.5} className="quiet" />
      <Text fw={600}>{title}</Text>
      <div className="quiet">{hint}</div>
      {children}
    </Stack>
  );
}

export function NoMatch(): ReactNode {
  return <Empty icon={SearchX} title={t('Nothing matches')} hint={t('Change or clear the filters.')} />;
}

function Failure({ error, retry }: { error: Error; retry(): void }): ReactNode {
  return (
    <div role="alert">
      <Empty
        icon={isGone(error) ? SearchX : CloudOff}
        title={t(isGone(error) ? 'Not found' : 'This could not be read')}
        hint={error.message}
      >
        <Button variant="default" mt="xs" onClick={retry}>
          {t('Try again')}
        </Button>
      </Empty>
    </div>
  );
}

interface LoadedProps<Answer> {
  query: UseQueryResult<Answer>;
  children(answer: Answer): ReactNode;
}

/** What was read stays in sight when a later read fails, under a warning that it is old. */
export function Loaded<Answer>({ query, children }: LoadedProps<Answer>): ReactNode {
  const { data, error, dataUpdatedAt, refetch, isPlaceholderData } = query;
  if (error && (data === undefined || isGone(error))) return <Failure error={error} retry={refetch} />;
  if (data === undefined) {
    return (
      <Stack role="status" aria-label={t('Loading')} aria-busy gap="sm" py="xs">
        {['40%', '100%', '90%', '75%'].map((width) => (
          <Skeleton key={width} height={20} width={width} />
        ))}
      </Stack>
    );
  }
  return (
    <Stack aria-busy={isPlaceholderData} style={{ cursor: isPlaceholderData ? 'progress' : undefined }}>
      {error && (
        <Note tone="warn">
          {t('This is as of {time}.', { time: formatTime(dataUpdatedAt) })} {error.message}
        </Note>
      )}
      {children(data)}
    </Stack>
  );
}
