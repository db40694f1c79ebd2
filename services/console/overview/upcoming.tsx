import { Group } from '@mantine/core';
import { CalendarClock } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Upcoming } from '../../../schemas/overview.js';
import { useApi } from '../api/queries.js';
import { Empty, Loaded } from '../components/loaded.js';
import { Card } from '../components/page.js';
import { formatClock, formatTime, shownZone } from '../i18n/times.js';
import { t } from '../i18n/words.js';
import { NewJobButton } from '../jobs/job-actions.js';

/** Half-hours. A day from now ends in the 49th. */
const [cell, cells] = [1_800_000, 49];

function Lanes({ from, jobs, more }: Upcoming): ReactNode {
  if (jobs.length === 0) {
    return (
      <Empty icon={CalendarClock} title={t('Nothing is due in the next 24 hours')}>
        <NewJobButton />
      </Empty>
    );
  }
  const first = Math.floor(Date.parse(from) / cell);
  const leftOf = (time: string): string =>
    `${(Math.max(0, Math.floor(Date.parse(time) / cell) - first) / cells) * 100}%`;
  return (
    <div className="lanes">
      <span />
      <Group justify="space-between" gap={0} className="quiet small">
        {[0, 12, 24, 36, 48].map((place) => (
          <span key={place}>{formatClock((first + place) * cell)}</span>
        ))}
      </Group>
      {jobs.map(({ job, name, times }) => (
        <Fragment key={job}>
          <Link href={`/jobs/${job}`} title={job}>
            {name ?? job}
          </Link>
          <div className="lane" data-tone="busy" role="img" aria-label={formatTime(times[0] ?? from)}>
            {times.map((time) => (
              <span key={time} title={formatTime(time)} style={{ left: leftOf(time), width: `${85 / cells}%` }} />
            ))}
          </div>
        </Fragment>
      ))}
      <span />
      {more && <span className="quiet small">{t('These are the jobs that are due soonest.')}</span>}
    </div>
  );
}

export function UpcomingCard(): ReactNode {
  // Steady from one read to the next, which the order of being due is not.
  const byKey = ({ jobs, ...rest }: Upcoming): Upcoming => ({
    ...rest,
    jobs: jobs.toSorted((one, other) => one.job.localeCompare(other.job)),
  });
  return (
    <Card title={t('The next 24 hours')} aside={<span className="quiet small">{shownZone()}</span>}>
      <Loaded query={useApi<Upcoming>('/overview/upcoming', {}, 30_000)}>
        {(upcoming) => <Lanes {...byKey(upcoming)} />}
      </Loaded>
    </Card>
  );
}
