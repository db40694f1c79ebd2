import type { Graph } from '../../../schemas/overview.js';

export interface Place {
  column: number;
  row: number;
}

/** Each job goes right of all that it waits for, and as level with them as there is room for. */
export function layOut({ jobs, links }: Pick<Graph, 'links'> & { jobs: { key: string }[] }): Map<string, Place> {
  const places = new Map<string, Place>();
  const taken = new Set<string>();
  const place = (key: string): Place => {
    const known = places.get(key);
    if (known) return known;
    const parents = links.filter(({ child }) => child === key).map(({ parent }) => place(parent));
    const column = Math.max(-1, ...parents.map((parent) => parent.column)) + 1;
    let row = parents.length > 0 ? Math.min(...parents.map((parent) => parent.row)) : 0;
    // A level link that passes over a column would seem to end at the job there.
    const hidesLink = (): boolean => parents.some((parent) => parent.row === row && parent.column < column - 1);
    while (taken.has(`${column} ${row}`) || hidesLink()) row++;
    taken.add(`${column} ${row}`);
    places.set(key, { column, row });
    return { column, row };
  };
  for (const { key } of jobs) place(key);
  return places;
}
