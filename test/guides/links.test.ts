import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../support/product.js';
import { readPage } from './markdown.js';

const under = (folder: string) =>
  readdirSync(projectRoot + folder, { recursive: true, encoding: 'utf8' }).map((path) => `${folder}/${path}`);
const paths = [...readdirSync(projectRoot), ...under('docs'), ...under('examples')];
const pages = new Map(paths.filter((path) => path.endsWith('.md')).map((path) => [path, readPage(path)]));

function targetsOf(page: string) {
  const relative = pages.get(page)?.links.filter((link) => !/^[a-z]+:/.test(link)) ?? [];
  return relative.map((link) => {
    const [path, anchor] = link.split('#');
    return { page, link, anchor, file: path ? posix.join(posix.dirname(page), path) : page };
  });
}

test('every relative link leads to a file, and every anchor to a heading', () => {
  const targets = [...pages.keys()].flatMap(targetsOf);
  const broken = targets.filter(
    ({ file, anchor }) => !existsSync(projectRoot + file) || (anchor && !pages.get(file)?.anchors.includes(anchor)),
  );
  expect(targets.length).toBeGreaterThan(300);
  expect(broken.map(({ page, link }) => `${page}: ${link}`)).toEqual([]);
});

test('the index links to every page of the docs', () => {
  const listed = ['docs/README.md', ...targetsOf('docs/README.md').map(({ file }) => file)];
  expect([...pages.keys()].filter((page) => page.startsWith('docs/') && !listed.includes(page))).toEqual([]);
});

test('every test that the guarantees name exists', () => {
  const page = readFileSync(`${projectRoot}docs/reference/guarantees.md`, 'utf8');
  const named = page.match(/(?<=`)(?:behaviour|ports|product|cluster)\/[\w/-]+(?=`)/g) ?? [];
  const exists = (name: string) => ['.test.ts', '/'].some((end) => existsSync(`${projectRoot}test/${name}${end}`));
  expect(named.length).toBeGreaterThan(30);
  expect(named.filter((name) => !exists(name))).toEqual([]);
});
