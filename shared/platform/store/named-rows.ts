/** Makes objects of rows that came as lists. The drivers' own objects are slow to make, and slow to read after. */
export function namedRows(columns: { name: string }[], rows: unknown[][]): unknown[] {
  const names = columns.map(({ name }) => name);
  const blank: Record<string, unknown> = Object.fromEntries(names.map((name) => [name, null]));
  return rows.map((values) => {
    const row = { ...blank };
    for (let index = 0; index < names.length; index++)
      if (values[index] !== null) row[names[index] as string] = values[index];
    return row;
  });
}
