import { Button } from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import type { Page } from '../../../schemas/messages.js';
import type { LogLine, Run } from '../../../schemas/run.js';
import { queryClient } from '../api/queries.js';
import { api, withQuery } from '../api/request.js';
import { Loaded } from '../components/loaded.js';
import { Card } from '../components/page.js';
import { wallClock } from '../i18n/times.js';
import { t } from '../i18n/words.js';
import { isFinal } from './run-actions.js';

const linesAtOnce = 2000;
const tones = { info: undefined, warn: 'warn', error: 'bad' };

/** Asks only for the lines after those that it has. */
async function readOn(id: string, known: LogLine[]): Promise<LogLine[]> {
  const path = withQuery(`/runs/${id}/logs`, { cursor: known.at(-1)?.id, limit: 1000 });
  const { items, nextCursor } = await api<Page<LogLine>>('GET', path);
  const lines = items.length > 0 ? [...known, ...items] : known;
  return nextCursor && items.length > 0 ? readOn(id, lines) : lines;
}

function Lines({ lines, hasAttempts }: { lines: LogLine[]; hasAttempts: boolean }): ReactNode {
  const [shown, setShown] = useState(linesAtOnce);
  const box = useRef<HTMLDivElement>(null);
  // It follows the end, until the reader scrolls up.
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <div
      ref={box}
      className="code mono"
      role="log"
      aria-label={t('Log')}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {lines.length > shown && (
        <Button variant="default" size="xs" mb="xs" onClick={() => setShown(shown + linesAtOnce)}>
          {t('Show earlier lines')}
        </Button>
      )}
      {lines.slice(-shown).map(({ id, at, attempt, level, text }) => (
        <div key={id} className="toned" data-tone={tones[level]}>
          <time className="quiet" dateTime={at} title={at}>
            {wallClock(at).clock}
            {at.slice(19, 23)} {hasAttempts && `#${attempt} `}
          </time>{' '}
          {level !== 'info' && `${level.toUpperCase()} `}
          {text}
        </div>
      ))}
    </div>
  );
}

export function LiveLog({ run }: { run: Run }): ReactNode {
  const queryKey = ['log', run.id];
  const query = useQuery({
    queryKey,
    queryFn: () => readOn(run.id, queryClient.getQueryData(queryKey) ?? []),
    refetchInterval: !isFinal(run) && 1000,
    structuralSharing: false,
  });
  // The last lines are stored with the outcome.
  useDidUpdate(() => void query.refetch(), [run.state, run.attempt]);
  const aside = [run.state === 'running' && t('Live'), wallClock(run.startedAt ?? run.scheduledFor).offset];
  return (
    <Card title={t('Log')} aside={<span className="quiet small">{aside.filter(Boolean).join(' · ')}</span>}>
      <Loaded query={query}>
        {(lines) =>
          lines.length > 0 ? (
            <Lines lines={lines} hasAttempts={run.attempt > 1} />
          ) : (
            <span className="quiet">{t('Nothing has been logged.')}</span>
          )
        }
      </Loaded>
    </Card>
  );
}
