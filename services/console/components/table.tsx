import { Button, Group, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Page } from '../../../schemas/messages.js';
import { useApi } from '../api/queries.js';
import type { Query } from '../api/request.js';
import { t } from '../i18n/words.js';
import { useFilters } from './filters.js';
import { Loaded } from './loaded.js';

export interface Column<Row> {
  /** Left out for the column of buttons. */
  name?: string;
  cell(row: Row): ReactNode;
  /** Never wrapped. */
  isWhole?: boolean;
}

interface TableProps<Row> {
  columns: Column<Row>[];
  keyOf(row: Row): string | number;
}

export function Table<Row>({ rows, columns, keyOf }: TableProps<Row> & { rows: Row[] }): ReactNode {
  return (
    <table className="rows">
      <thead>
        <tr>
          {columns.map(({ name = '' }) => (
            <th key={name}>{name || <VisuallyHidden>{t('Actions')}</VisuallyHidden>}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ name = '', cell, isWhole }) => (
              <td key={name} data-label={name} className={name ? (isWhole ? 'whole' : undefined) : 'actions'}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface PagedProps<Row> extends TableProps<Row> {
  path: string;
  query?: Query;
  empty: ReactNode;
  /** Shown above a page that has rows. */
  above?(rows: Row[]): ReactNode;
}

/** A list of the API, a page at a time. The page is part of the address. */
export function PagedTable<Row>({ path, query, empty, above, ...table }: PagedProps<Row>): ReactNode {
  const { filters, turnTo } = useFilters();
  const page = useApi<Page<Row>>(path, { ...query, cursor: filters.cursor }, 3000);
  return (
    <Loaded query={page}>
      {({ items, nextCursor }) => (
        <>
          {items.length > 0 && above?.(items)}
          {items.length > 0 ? <Table rows={items} {...table} /> : empty}
          {(filters.cursor || nextCursor) && (
            <Group justify="end" gap="xs">
              <Button variant="default" size="xs" disabled={!filters.cursor} onClick={() => turnTo(null)}>
                {t('First page')}
              </Button>
              <Button variant="default" size="xs" disabled={!nextCursor} onClick={() => turnTo(nextCursor)}>
                {t('Next page')}
              </Button>
            </Group>
          )}
        </>
      )}
    </Loaded>
  );
}
