import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { instantOf, shownZone, wallClock } from '../words/times.js';

interface TimeInputProps {
  label: string;
  error?: ReactNode;
  value: string | undefined;
  onChange(time: string | undefined): void;
}

/** Keeps what is half typed, which no instant could stand for. */
export function TimeInput({ label, value, onChange, ...rest }: TimeInputProps): ReactNode {
  const wall = value && Date.parse(value) >= 0 ? wallClock(value) : undefined;
  return (
    <TextInput
      {...rest}
      key={shownZone()}
      type="datetime-local"
      step={1}
      min="1971-01-01T00:00"
      max="9998-12-31T23:59"
      label={`${label} (${shownZone()})`}
      defaultValue={wall && `${wall.date}T${wall.clock}`}
      onChange={({ target }) => onChange(target.validity.valid ? instantOf(target.value) : undefined)}
    />
  );
}
