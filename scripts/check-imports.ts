// Fails when an import points the wrong way or closes a cycle. Type-only imports count: they couple just as much.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix, sep } from 'node:path';

type Edge = [from: string, to: string];

/** Each may import itself and those after it. */
const layers = [
  'cli',
  'services',
  'index.ts',
  'sdk/node',
  'shared/features',
  'shared/core',
  'shared/platform',
  'shared/base',
  'schemas',
];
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

const layerOf = (path: string): string => layers.find((layer) => `${path}/`.startsWith(`${layer}/`)) ?? '';
const folderOf = (path: string): string => path.split('/', layerOf(path).split('/').length + 1).join('/');
const crossesFolders = ([from, to]: Edge): boolean => layerOf(from) === layerOf(to) && folderOf(from) !== folderOf(to);

function brokenRule(edge: Edge): string | undefined {
  const [from, to] = edge;
  if (!layerOf(from)) return `its folder is not one of ${layers.join(', ')}`;
  if (to.startsWith('package:kafkajs') && folderOf(from) !== 'shared/platform/bus')
    return 'kafkajs stays inside shared/platform/bus';
  if (to.startsWith('package:') || to === 'package.json') return undefined;
  if (layers.indexOf(layerOf(to)) < layers.indexOf(layerOf(from))) return `imports point ${layers.join(' -> ')}`;
  if (layerOf(from) === 'services' && crossesFolders(edge)) return 'no service imports another';
  if (/^(cli|services)\//.test(from) && to === 'shared/platform/store/sql.ts')
    return 'SQL lives in shared, with its noun';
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

const roots = ['cli', 'services', 'index.ts', 'sdk/node', 'shared', 'schemas'];
const edges = roots.filter(existsSync).flatMap(sourcesIn).flatMap(importsOf);
const betweenShared = edges.filter((edge) => edge[0].startsWith('shared/') && crossesFolders(edge));
const faults = [
  ...edges.filter(brokenRule).map((edge) => `${edge.join(' imports ')}, but ${brokenRule(edge)}`),
  ...cycles(edges, (path) => path).map((cycle) => `A cycle of files:${cycle}`),
  ...cycles(betweenShared, folderOf).map((cycle) => `A cycle of folders:${cycle}`),
];
for (const fault of faults) console.error(fault);
if (faults.length > 0) process.exitCode = 1;
