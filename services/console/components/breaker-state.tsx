import type { ReactNode } from 'react';
import type { BreakerStatus } from '../../../schemas/flow.js';
import { formatTime } from '../i18n/times.js';
import { t } from '../i18n/words.js';
import { State } from './states.js';
import { shorten } from './values.js';

export function BreakerState({ state, cause, until, failingSince }: BreakerStatus): ReactNode {
  const isFailing = cause !== null;
  return (
    <>
      {isFailing && <State of="failing" />} {(state !== 'closed' || !isFailing) && <State of={state} />}
      <div className="quiet small">{failingSince && t('Since {time}', { time: formatTime(failingSince) })}</div>
      <div className="quiet small">{shorten(cause, 400)}</div>
      <div className="quiet small">{until && t('Next try at {time}', { time: formatTime(until) })}</div>
    </>
  );
}
