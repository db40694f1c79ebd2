import { Group, Stack, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { CircleCheck, Info, TriangleAlert } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import type { Tone } from './states.js';

interface PageProps {
  title: string;
  badge?: ReactNode;
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badge, summary, actions, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · Belfry`);
  return (
    <Stack>
      <Group justify="space-between" align="start">
        <div style={{ flex: '1 1 18rem', minWidth: 0, overflowWrap: 'anywhere' }}>
          <Group gap="sm">
            <Title>{title}</Title>
            {badge}
          </Group>
          <div className="quiet">{summary}</div>
        </div>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </Stack>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title?: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={title && id}>
      {title && (
        <Group justify="space-between" mb="sm" gap="xs">
          <Title order={2} id={id}>
            {title}
          </Title>
          {aside}
        </Group>
      )}
      {children}
    </section>
  );
}

export function Note({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  const Icon = tone === 'good' ? CircleCheck : tone === 'bad' || tone === 'warn' ? TriangleAlert : Info;
  return (
    <div className="note" data-tone={tone} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon size={16} className="toned" />
      <div style={{ minWidth: 0, whiteSpace: 'pre-line' }}>{children}</div>
    </div>
  );
}

/** Those with no value are left out. */
export function Facts({ of }: { of: [name: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {of
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt className="quiet small">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
