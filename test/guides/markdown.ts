import { readFileSync } from 'node:fs';
import { type Node, Parser } from 'commonmark';
import { projectRoot } from '../support/product.js';

function below(node: Node): Node[] {
  const found = [];
  for (let child = node.firstChild; child; child = child.next) found.push(child, ...below(child));
  return found;
}

/** As GitHub makes them. */
function anchorsOf(headings: Node[]): string[] {
  const slugs = headings.map((heading) =>
    below(heading)
      .map(({ literal }) => literal ?? '')
      .join('')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

/** A block's `mark` is what follows the language on its opening line. */
export function readPage(path: string) {
  const nodes = below(new Parser().parse(readFileSync(projectRoot + path, 'utf8')));
  const ofType = (...types: string[]) => nodes.filter(({ type }) => types.includes(type));
  return {
    links: ofType('link', 'image').map(({ destination }) => decodeURI(destination ?? '')),
    anchors: anchorsOf(ofType('heading')),
    examples: ofType('code_block')
      .map(({ info, literal }) => ({ mark: info?.split(' ')[1] ?? '', text: literal ?? '' }))
      .filter(({ mark }) => mark),
  };
}
