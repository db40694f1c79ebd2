import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ChannelStatus, ChannelType } from '../../../schemas/channel.js';
import type { RunDetail } from '../../../schemas/run.js';
import { api } from '../api/request.js';
import { may } from '../api/session.js';
import { type Action, Actions } from '../forms/action.js';
import type { Draft } from '../forms/draft.js';
import type { FieldSpec } from '../forms/fields.js';
import { Note } from '../parts/page.js';
import { nameOf, toneOf } from '../parts/states.js';
import { optionsOf, type Phrase, t } from '../words/words.js';

export const channelTypeNames: Record<ChannelType, Phrase> = {
  dingtalk: 'DingTalk',
  mail: 'Mail',
  feishu: 'Feishu',
  wecom: 'WeCom',
  slack: 'Slack',
  webhook: 'Webhook',
  file: 'File',
};

const oauthExample = `tokenUrl: https://login.example.com/token\nclientId: belfry\nclientSecret: \${secret:NAME}`;
const dkimExample = `selector: belfry\nprivateKey: \${secret:NAME}`;

function channelFields({ type }: Draft, isNew: boolean): FieldSpec[] {
  const byReference = t('Never the credential itself. A notifier reads it from BELFRY_SECRET_NAME.');
  const specs: [FieldSpec, ChannelType[]?][] = [
    [{ path: 'name', label: t('Name'), isNeeded: true, isFixed: !isNew }],
    [{ path: 'type', label: t('Type'), options: optionsOf(channelTypeNames), isFixed: !isNew }],
    [
      {
        path: 'url',
        label: t(type === 'file' ? 'Folder' : 'Address'),
        kind: 'code',
        example: type === 'file' ? 'outbox' : `\${secret:NAME}`,
      },
    ],
    [
      { path: 'secret', label: t('Secret'), hint: byReference, kind: 'code', example: `\${secret:NAME}` },
      ['dingtalk', 'feishu', 'webhook', 'mail'],
    ],
    [{ path: 'keyword', label: t('Security keyword') }, ['dingtalk', 'feishu']],
    [{ path: 'from', label: t('Sender'), example: 'Belfry <belfry@example.com>', isNeeded: true }, ['mail']],
    [{ path: 'to', label: t('Recipients of alerts'), kind: 'list' }, ['mail']],
    [{ path: 'connections', label: t('Connections'), kind: 'number', example: '3' }, ['mail']],
    [{ path: 'ehlo', label: t('Name in EHLO'), kind: 'code', example: 'belfry.example.com' }, ['mail']],
    [{ path: 'oauth2', label: 'OAuth 2', kind: 'yaml', example: oauthExample }, ['mail']],
    [{ path: 'dkim', label: 'DKIM', kind: 'yaml', example: dkimExample }, ['mail']],
    [{ path: 'rate', label: t('Rate limit'), example: '20/m' }],
  ];
  return specs.filter(([, types]) => !types || types.includes(type as ChannelType)).map(([spec]) => spec);
}

async function save(channel: Draft): Promise<string> {
  const name = String(channel.name ?? '');
  await api('PUT', `/channels/${encodeURIComponent(name)}`, channel);
  return t('{name} is saved.', { name });
}

export function newChannel(taken: string[]): Action {
  return {
    label: t('New channel'),
    question: t('New channel'),
    tone: 'main',
    initial: { type: 'dingtalk' },
    fields: (draft) => channelFields(draft, true),
    perform: async (draft) => {
      if (!draft.name || taken.includes(String(draft.name).trim()))
        throw new Error(t('Give it a name that no other channel has.'));
      // What was typed for another type is left behind.
      return save(Object.fromEntries(channelFields(draft, true).map(({ path }) => [path, draft[path]])));
    },
  };
}

function edit(status: ChannelStatus): Action {
  const { job: _job, stopped: _stopped, failing: _failing, waiting: _waiting, breaker, ...channel } = status;
  return {
    label: t('Edit'),
    question: t('Edit {name}', { name: channel.name }),
    initial: { ...channel, breaker: { failures: breaker.failures, openFor: breaker.openFor } },
    fields: (draft) => channelFields(draft, false),
    perform: save,
  };
}

function test({ name, type }: ChannelStatus): Action {
  return {
    label: t('Test'),
    question: t('Send a test message to {name}?', { name }),
    effect: t('Those who read the channel will see it.'),
    fields: type === 'mail' ? () => [{ path: 'to', label: t('Recipient'), example: 'me@example.com' }] : undefined,
    perform: async (draft) => {
      const { id, state, error, reason } = await api<RunDetail>('POST', `/channels/${name}/test`, draft);
      if (state === 'succeeded') return t('{name} took the test message.', { name });
      return (
        <Note tone={toneOf(state)}>
          {may('viewer', 'every job') ? <Link href={`/runs/${id}`}>{nameOf(state)}</Link> : nameOf(state)}{' '}
          {error ?? reason}
        </Note>
      );
    },
  };
}

function reset(name: string): Action {
  return {
    label: t('Reset'),
    question: t('Close the breaker of {name}?', { name }),
    effect: t('Its waiting deliveries go out now. If they fail, it opens again.'),
    perform: () => api('POST', `/channels/${name}/reset`).then(() => t('The breaker is closed.')),
  };
}

function remove(name: string): Action {
  return {
    label: t('Delete'),
    question: t('Delete {name}?', { name }),
    effect: t('Its waiting deliveries are cancelled, and jobs that name it can no longer send to it.'),
    tone: 'danger',
    perform: () => api('DELETE', `/channels/${name}`).then(() => t('{name} is deleted.', { name })),
  };
}

export function ChannelActions({ channel }: { channel: ChannelStatus }): ReactNode {
  const [isOpen, isOwner] = [channel.breaker.state !== 'closed', may('admin', 'every job')];
  return (
    may('operator') && (
      <Actions
        row={channel.name}
        shown={isOpen ? 2 : 1}
        of={[isOpen && reset(channel.name), test(channel), isOwner && edit(channel), isOwner && remove(channel.name)]}
      />
    )
  );
}
