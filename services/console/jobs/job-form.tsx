import { NativeSelect, Stack } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { Issue } from '../../../schemas/errors.js';
import { type Draft, withValue } from '../forms/draft.js';
import { type FieldSpec, Fields, OtherIssues } from '../forms/fields.js';
import { Card } from '../parts/page.js';
import { optionsOf, t } from '../words/words.js';
import { nameFields, policyFields, useKnown, workFields } from './job-fields.js';
import { firstTrigger, kindOf, type TriggerKind, triggerFields, triggerKinds } from './trigger-fields.js';

interface JobFormProps {
  draft: Draft;
  issues: Issue[];
  isNew: boolean;
  onChange(draft: Draft): void;
}

/** The common fields. Those that it does not show pass through it unchanged. */
export function JobForm({ draft, issues, isNew, onChange }: JobFormProps): ReactNode {
  const known = useKnown();
  const [kind, setKind] = useState(kindOf(draft));
  const names = nameFields(isNew);
  const trigger = triggerFields(kind, known.calendars);
  const work = workFields(draft.handler, known);
  const policy = policyFields(known);
  // A trigger that is being retyped must not vanish, or the job would be saved with none.
  const change = (next: Draft): void => onChange(kind === 'none' ? next : { ...next, trigger: next.trigger ?? {} });
  const grid = (specs: FieldSpec[]): ReactNode => (
    <div className="fields">
      <Fields specs={specs} draft={draft} issues={issues} onChange={change} />
    </div>
  );
  return (
    <Stack>
      <Card>{grid(names)}</Card>
      <Card title={t('When it runs')}>
        <Stack gap="sm">
          <NativeSelect
            label={t('Trigger')}
            data={optionsOf(triggerKinds)}
            value={kind}
            onChange={({ target }) => {
              setKind(target.value as TriggerKind);
              onChange(withValue(draft, 'trigger', firstTrigger(target.value as TriggerKind)));
            }}
          />
          {trigger.length > 0 && grid(trigger)}
        </Stack>
      </Card>
      <Card title={t('What it does')}>{grid(work)}</Card>
      <Card title={t('When things go wrong')}>{grid(policy)}</Card>
      <OtherIssues specs={[...names, ...trigger, ...work, ...policy]} issues={issues} />
    </Stack>
  );
}
