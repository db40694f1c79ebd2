import { Notification } from '@mantine/core';
import { type ReactNode, useEffect, useState } from 'react';
import { t } from '../i18n/words.js';

const shownFor = 8000;
let show: ((notice: { text: string }) => void) | undefined;

/** Says for a moment what an action did. */
export function announce(text: string): void {
  show?.({ text });
}

export function Notices(): ReactNode {
  const [notice, setNotice] = useState<{ text: string }>();
  useEffect(() => {
    show = setNotice;
    const timer = notice && setTimeout(() => setNotice(undefined), shownFor);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div className="notice" role="status">
      {notice && (
        <Notification
          role="presentation"
          title={notice.text}
          withBorder
          onClose={() => setNotice(undefined)}
          closeButtonProps={{ 'aria-label': t('Close') }}
        />
      )}
    </div>
  );
}
