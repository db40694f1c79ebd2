import { Textarea, type TextareaProps } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { fromYaml, toYaml } from './yaml.js';

interface YamlInputProps extends Omit<TextareaProps, 'value' | 'onChange'> {
  value: unknown;
  onChange(value: unknown): void;
}

/** Takes JSON too. While its text cannot be read, its form cannot be sent. */
export function YamlInput({ value, onChange, error, ...rest }: YamlInputProps): ReactNode {
  const [fault, setFault] = useState('');
  const read = (input: HTMLTextAreaElement): void => {
    let message = '';
    try {
      onChange(fromYaml(input.value));
    } catch (thrown) {
      message = (thrown as Error).message.replace(/:\n.*/s, '');
    }
    input.setCustomValidity(message);
    setFault(message);
  };
  return (
    <Textarea
      rows={5}
      resize="vertical"
      spellCheck={false}
      classNames={{ input: 'mono' }}
      defaultValue={toYaml(value)}
      onChange={({ target }) => read(target)}
      error={fault || error}
      {...rest}
    />
  );
}
