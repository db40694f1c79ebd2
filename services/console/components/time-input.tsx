import { TextInput } from '@mantine/core';
import { type ReactNode, useEffect, useRef } from 'react';
import { instantOf, shownZone, wallClock } from '../i18n/times.js';

interface TimeInputProps {
  label: string;
  error?: ReactNode;
  value: string | undefined;
  onChange(time: string | undefined): void;
}

function timeIn({ validity, value }: HTMLInputElement): string | undefined {
  return validity.valid ? instantOf(value) : undefined;
}

/** Keeps what is half typed, which no instant could stand for. */
export function TimeInput({ label, value, onChange, ...rest }: TimeInputProps): ReactNode {
  const wall = value && Date.parse(value) >= 0 ? wallClock(value) : undefined;
  const text = wall ? `${wall.date}T${wall.clock}` : '';
  const input = useRef<HTMLInputElement>(null);
  // A link or the Back button changes the value too.
  useEffect(() => {
    if (input.current && timeIn(input.current) !== (value || undefined)) input.current.value = text;
  }, [value, text]);
  return (
    <TextInput
      {...rest}
      ref={input}
      key={shownZone()}
      type="datetime-local"
      step={1}
      min="1971-01-01T00:00"
      max="9998-12-31T23:59"
      label={`${label} (${shownZone()})`}
      defaultValue={text}
      onChange={({ target }) => onChange(timeIn(target))}
    />
  );
}
