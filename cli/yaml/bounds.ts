import { CST, isAlias, isCollection, isNode, isPair, isScalar, Lexer } from 'yaml';
import { describeBytes, limits } from '../../schemas/limits.js';

interface Size {
  values: number;
  characters: number;
}

// A member on a line of its own is eight tokens. Comments and blank lines are tokens too, and the parser keeps them all.
const tokensPerValue = 10;
// Far past what a file may nest, and short of where the parser runs out of stack.
const deepest = 4 * limits.jsonDepth;

const tooManyValues = `it holds over ${limits.jsonValues} values; split it`;

/** Refuses text that is sure to break a limit, before the parser spends about a kilobyte on each of its values. */
export function checkTokens(text: string): void {
  let [tokens, keys, members, commas, brackets, blocksOnLine] = [0, 0, 0, 0, 0, 0];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token);
    tokens++;
    if (type === 'explicit-key-ind' || type === 'map-value-ind' || type === 'seq-item-ind') {
      if (type === 'explicit-key-ind') keys++;
      else members++;
      // Each of `- - -` opens a level.
      if (brackets === 0) blocksOnLine++;
    } else if (type === 'newline') blocksOnLine = 0;
    else if (type === 'comma') commas++;
    else if (type === 'flow-seq-start' || type === 'flow-map-start') brackets++;
    else if (type === 'flow-seq-end' || type === 'flow-map-end') brackets = Math.max(brackets - 1, 0);
    if (brackets + blocksOnLine > deepest) throw new Error(`it is nested over ${limits.jsonDepth} deep; flatten it`);
    if (Math.max(keys, members, commas, tokens / tokensPerValue) > limits.jsonValues) throw new Error(tooManyValues);
  }
}

/**
 * Puts in the place of each alias the node that it names, and refuses a document that is then over a limit. The
 * library's own way takes quadratic time, and counts the aliases but not the size of what they repeat.
 */
export function expandAliases(root: unknown): void {
  const anchored = new Map<string, { node: unknown; size?: Size }>();
  const total: Size = { values: -1, characters: 0 };
  const add = ({ values, characters }: Size): void => {
    total.values += values;
    total.characters += characters;
    if (total.values > limits.jsonValues) throw new Error(tooManyValues);
    if (total.characters > limits.batchBytes)
      throw new Error(
        `it is over ${describeBytes(limits.batchBytes)} with its aliases and references filled; split it`,
      );
  };
  const expand = (node: unknown): unknown => {
    if (isAlias(node)) {
      const named = anchored.get(node.source);
      if (!named?.size) throw new Error(`*${node.source} lies inside its own anchor`);
      add(named.size);
      return named.node;
    }
    if (isPair(node)) {
      expand(node.key);
      // A name is not a value of its own.
      total.values--;
      node.value = expand(node.value);
      return node;
    }
    const before = { ...total };
    const entry: { node: unknown; size?: Size } = { node };
    if (isNode(node) && node.anchor) anchored.set(node.anchor, entry);
    add({ values: 1, characters: isScalar(node) && typeof node.value === 'string' ? node.value.length : 0 });
    if (isCollection(node)) node.items = node.items.map(expand);
    entry.size = { values: total.values - before.values, characters: total.characters - before.characters };
    return node;
  };
  expand(root);
}
