import type { ImportResult, Subscriber } from '../../../schemas/subscriber.js';
import { api, withQuery } from '../api/request.js';
import type { Action } from '../forms/action.js';
import { Note } from '../parts/page.js';
import { Code } from '../parts/values.js';
import { t } from '../words/words.js';

export function listPath(list: string, email?: string): string {
  return `/lists/${encodeURIComponent(list)}/subscribers${email ? `/${encodeURIComponent(email)}` : ''}`;
}

/** Asks for the list's name, unless it is given. */
export function importCsv(list?: string): Action {
  return {
    label: t('Import'),
    question: t('Import subscribers'),
    effect: t('Nobody who left the list is brought back.'),
    tone: 'main',
    initial: { list },
    fields: () => [
      { path: 'list', label: t('List'), example: 'tech-digest', isNeeded: true, isFixed: Boolean(list) },
      {
        path: 'file',
        label: t('CSV file'),
        hint: t('A column of addresses, and one of names if you have it.'),
        kind: 'file',
        isNeeded: true,
      },
      {
        path: 'encoding',
        label: t('Encoding'),
        example: 'UTF-8',
        suggestions: ['UTF-8', 'GBK', 'Big5', 'Windows-1252'],
      },
    ],
    perform: async (draft) => {
      if (!draft.list) throw new Error(t('Name the list.'));
      const path = withQuery(listPath(String(draft.list)), { encoding: draft.encoding as string | undefined });
      const { rejected, ...counts } = await api<ImportResult>('POST', path, draft.file);
      return (
        <>
          <Note tone={rejected.length > 0 ? 'warn' : 'good'}>
            {t('Added: {added}. Already there: {known}. Left earlier: {left}. Bad rows: {rejectedCount}.', counts)}
          </Note>
          {rejected.length > 0 && <Code>{rejected.map((row) => t('Line {line}: {reason}', row)).join('\n')}</Code>}
        </>
      );
    },
  };
}

export function addOne(list: string): Action {
  return {
    label: t('Add a subscriber'),
    question: t('Add a subscriber'),
    effect: t('Only at their own request: this also brings back someone who left.'),
    fields: () => [
      { path: 'email', label: t('Mail address'), isNeeded: true },
      { path: 'name', label: t('Full name') },
    ],
    perform: async ({ email, name }) => {
      if (!email) throw new Error(t('Give a mail address.'));
      return t('{email} is subscribed.', await api<Subscriber>('PUT', listPath(list, String(email)), { name }));
    },
  };
}

export function removeOne(list: string, email: string): Action {
  return {
    label: t('Remove'),
    question: t('Take {email} off the list?', { email }),
    effect: t('No import will bring them back.'),
    tone: 'danger',
    perform: () => api('DELETE', listPath(list, email)).then(() => t('{email} is off the list.', { email })),
  };
}
