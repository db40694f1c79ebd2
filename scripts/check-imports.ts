// Fails when an import points the wrong way or closes a cycle. Type-only imports count: they couple just as much.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix, sep } from 'node:path';

type Edge = [from: string, to: string];

/** Each may import itself and those after it. */
const layers = ['cli', 'index.ts', 'services', 'shared', 'schemas'];
const importedName = /(?:\bfrom |\bimport |\bimport\(\s*|\brequire\(|\.url\)\()'([^'\s]+)'/g;
const commentLine = /^\s*(?:\/\/|\/?\*).*/gm;

function sourcesIn(layer: string): string[] {
  if (layer.endsWith('.ts')) return [layer];
  return readdirSync(layer, { recursive: true, encoding: 'utf8' })
    .map((path) => posix.join(layer, ...path.split(sep)))
    .filter((path) => /\.tsx?$/.test(path) && !path.includes('/node_modules/'));
}

/** Packages by their name, the project's files by their path from its root. */
function importsOf(file: string): Edge[] {
  const code = readFileSync(file, 'utf8').replace(commentLine, '');
  return [...code.matchAll(importedName)].map(([, name = '']) => {
    if (!name.startsWith('.')) return [file, `package:${name}`];
    const stem = posix.join(posix.dirname(file), name).replace(/\.js$/, '');
    return [file, [`${stem}.ts`, `${stem}.tsx`].find(existsSync) ?? stem];
  });
}

const rankOf = (path: string): number => layers.indexOf(path.split('/')[0] ?? '');
const folderOf = (path: string): string => path.split('/', 2).join('/');
const within = (layer: string, edge: Edge): boolean => edge.every((path) => path.startsWith(`${layer}/`));
const crossesFolders = ([from, to]: Edge): boolean => folderOf(from) !== folderOf(to);

function brokenRule(edge: Edge): string | undefined {
  const [from, to] = edge;
  if (to.startsWith('package:kafkajs') && !from.startsWith('shared/platform/bus/'))
    return 'kafkajs stays inside shared/platform/bus';
  if (to.startsWith('package:') || to === 'package.json') return undefined;
  if (rankOf(to) < rankOf(from)) return 'imports point cli -> services -> shared -> schemas';
  if (within('services', edge) && crossesFolders(edge)) return 'no service imports another';
  return undefined;
}

/** The cycles among the groups that `groupOf` puts files in, each told by the imports that make it. */
function cycles(edges: Edge[], groupOf: (path: string) => string): string[] {
  const leaving = new Map<string, Map<string, Edge>>();
  for (const edge of edges) {
    const from = groupOf(edge[0]);
    leaving.set(from, (leaving.get(from) ?? new Map()).set(groupOf(edge[1]), edge));
  }
  const found: string[] = [];
  const seen = new Set<string>();
  const visit = (group: string, trail: Edge[]): void => {
    const start = trail.findIndex(([from]) => groupOf(from) === group);
    if (start >= 0) found.push(trail.slice(start).reduce((text, edge) => `${text}\n  ${edge.join(' imports ')}`, ''));
    if (seen.has(group)) return;
    seen.add(group);
    for (const [next, edge] of leaving.get(group) ?? []) visit(next, [...trail, edge]);
  };
  for (const group of leaving.keys()) visit(group, []);
  return found;
}

const edges = layers.filter(existsSync).flatMap(sourcesIn).flatMap(importsOf);
const betweenShared = edges.filter((edge) => within('shared', edge) && crossesFolders(edge));
const faults = [
  ...edges.filter(brokenRule).map((edge) => `${edge.join(' imports ')}, but ${brokenRule(edge)}`),
  ...cycles(edges, (path) => path).map((cycle) => `A cycle of files:${cycle}`),
  ...cycles(betweenShared, folderOf).map((cycle) => `A cycle of folders:${cycle}`),
];
for (const fault of faults) console.error(fault);
if (faults.length > 0) process.exitCode = 1;
