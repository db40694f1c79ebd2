import type { Issue } from '../schemas/errors.js';
import { fieldChanges } from '../schemas/field-changes.js';
import type { Environment } from '../shared/platform/runtime/settings.js';
import { type LoadedFile, readBelfryFile } from './belfry-file.js';

const kinds = ['jobs', 'channels', 'calendars', 'pools', 'rotas'] as const;

type Item = { key?: string; name?: string | undefined };

interface Origin {
  path: string;
  file: LoadedFile;
  /** Such as `jobs.3`. */
  field: string;
  item: Item;
}

/** Files may repeat what they share, as exports do. They are compared as written, since only a server knows its defaults. */
export function isRepeat(first: unknown, again: unknown): boolean {
  return fieldChanges(first, again).length === 0;
}

function itemsOf(files: Map<string, LoadedFile>, kind: (typeof kinds)[number]): Origin[] {
  const byName = new Map<string, Origin>();
  for (const [path, file] of files) {
    const items: Item[] = file.file[kind] ?? [];
    for (const [index, item] of items.entries()) {
      const [name, field] = [String(kind === 'jobs' ? item.key : item.name), `${kind}.${index}`];
      const first = byName.get(name);
      if (!first) byName.set(name, { path, file, field, item });
      else if (!isRepeat(first.item, item))
        throw file.locate({ issues: [{ field, message: `"${name}" is defined differently in ${first.path}` }] });
    }
  }
  return [...byName.values()];
}

/** Reads belfry files as one. A refusal of it is traced back to each file's lines. */
export function readBelfryFiles(paths: string[], environment: Environment): LoadedFile {
  const files = new Map(paths.map((path) => [path, readBelfryFile(path, environment)]));
  const lists = new Map<string, Origin[]>(kinds.map((kind) => [kind, itemsOf(files, kind)]));
  const lineOf = ({ field, message }: Issue): string => {
    const [kind = '', index, ...rest] = field.split('.');
    const origin = lists.get(kind)?.[Number(index)];
    const file = (origin ?? lists.get(kind)?.[0])?.file;
    if (!file) return [paths.join(', '), field, message].filter(Boolean).join(': ');
    return file.locate({ issues: [{ field: origin ? [origin.field, ...rest].join('.') : field, message }] }).message;
  };
  return {
    file: Object.fromEntries([...lists].map(([kind, origins]) => [kind, origins.map(({ item }) => item)])),
    locate: ({ issues }) => new Error(issues.map(lineOf).join('\n')),
  };
}
