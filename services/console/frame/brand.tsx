import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import bell from './bell.svg';

export function Brand(): ReactNode {
  return (
    <Group component="span" gap={8} fw={650} fz="lg" wrap="nowrap">
      <img src={bell} alt="" width={26} height={26} />
      Belfry
    </Group>
  );
}
