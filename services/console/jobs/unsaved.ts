import { useEffect, useState } from 'react';
import { toJson } from '../api/json.js';
import { useSession } from '../api/session.js';
import type { Draft } from '../forms/draft.js';

interface Work {
  /** The job as the person last saw it stored. */
  base: Draft;
  draft: Draft;
}

const kept = new Map<string, Work>();

interface Unsaved extends Work {
  isResumed: boolean;
  update(change: Partial<Work>): void;
  discard(): void;
}

/** An edit outlives a look at another page, and a sign-in under the same name. Closing the tab asks first. */
export function useUnsaved(job: string | undefined, stored: Draft): Unsaved {
  const name = toJson([useSession().data?.access?.name, job]);
  const [isResumed] = useState(kept.has(name));
  const [work, setWork] = useState(kept.get(name) ?? { base: stored, draft: stored });
  useEffect(() => {
    const ask = (event: Event): void => void (kept.has(name) && event.preventDefault());
    addEventListener('beforeunload', ask);
    return () => removeEventListener('beforeunload', ask);
  }, [name]);
  return {
    ...work,
    isResumed,
    update: (change) => {
      const next = { ...(kept.get(name) ?? work), ...change };
      kept.set(name, next);
      setWork(next);
    },
    discard: () => kept.delete(name),
  };
}
