import { oneLine } from '../../../base/templates/markup.js';
import type { Group, Totals } from '../../reports/snapshot-totals.js';
import { figure, type Wording } from '../../reports/snapshot-wording.js';
import type { Inventory } from './rows.js';
import { isUnhealthy, missingReplicas, totalsOf } from './totals.js';

/** A row of totals, in words. */
export interface Figures {
  size: string;
  replicas: string;
  isShort: boolean;
  cpu: string;
  memory: string;
}

export interface Problem {
  name: string;
  location: string;
  state: string;
}

/** The first entries of a list, and words for the rest if there are any. */
export interface Section<Entry> {
  heading: string;
  entries: Entry[];
  more: string | undefined;
}

/** What the mail, its text and the chat message all say. */
export interface Summary {
  clusters: string;
  overall: Figures & { workloads: string; pods: string };
  groups: Section<Figures & { name: string }>;
  problems: Section<Problem>[];
}

/** How many entries a list shows. */
export interface ListLimits {
  groups: number;
  problems: number;
}

function figuresOf(totals: Totals, words: Wording): Figures {
  const { workloads, pods, availableReplicas, desiredReplicas, cpuRequestMillicores, memoryRequestMib } = totals;
  return {
    size: words.size(workloads, pods),
    replicas: `${figure(availableReplicas)}/${figure(desiredReplicas)}`,
    isShort: availableReplicas < desiredReplicas,
    cpu: words.cores(figure(cpuRequestMillicores / 1000)),
    memory: memoryRequestMib < 1024 ? `${figure(memoryRequestMib)} MiB` : `${figure(memoryRequestMib / 1024)} GiB`,
  };
}

export function summaryOf(
  clusters: string[],
  inventory: Inventory,
  groups: Group[],
  words: Wording,
  limits: ListLimits,
): Summary {
  const section = <Item, Entry>(heading: string, items: Item[], most: number, entryOf: (item: Item) => Entry) => ({
    heading,
    entries: items.slice(0, most).map(entryOf),
    more: items.length > most ? words.more(items.length - most) : undefined,
  });
  const problem = (row: { cluster: string; namespace: string }, name: string, state: string): Problem => ({
    name: oneLine(name),
    location: oneLine(`${row.cluster}/${row.namespace}`),
    state: oneLine(state),
  });
  const totals = totalsOf(inventory);
  const short = inventory.workloads
    .filter(missingReplicas)
    .sort((left, right) => missingReplicas(right) - missingReplicas(left));
  const unhealthy = inventory.pods.filter(isUnhealthy).sort((left, right) => right.restarts - left.restarts);
  return {
    clusters: words.clusters(clusters),
    overall: { ...figuresOf(totals, words), workloads: figure(totals.workloads), pods: figure(totals.pods) },
    groups: section(words.groups, groups, limits.groups, (group) => ({
      name: oneLine([group.product ?? words.noProduct, group.environment].filter(Boolean).join(' · ')),
      ...figuresOf(group, words),
    })),
    problems: [
      section(words.short, short, limits.problems, (row) =>
        problem(row, row.workloadName, `${row.availableReplicas}/${row.desiredReplicas}`),
      ),
      section(words.unhealthy, unhealthy, limits.problems, (row) =>
        problem(row, row.podName, row.restarts ? `${row.status} · ${words.restarts(row.restarts)}` : row.status),
      ),
    ].filter(({ entries }) => entries.length > 0),
  };
}
