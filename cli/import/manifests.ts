import { isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, type Tags } from 'yaml';
import { refusal } from '../../schemas/errors.js';
import { isRecord } from '../../schemas/json.js';
import { checkTokens, expandAliases } from '../yaml/bounds.js';

export interface Manifest {
  line: number;
  value: Record<string, unknown>;
}

/** kubectl reads YAML 1.1, where 0644 is octal and `no` is false, but leaves dates and 12:30 as text. */
function asKubectl(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || tag.format === 'TIME'));
}

/** Every object in YAML or JSON text, with lists opened. A fault refuses the whole text, with its line as the field. */
export function readManifests(text: string): Manifest[] {
  checkTokens(text);
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const options = {
    version: '1.1',
    customTags: asKubectl,
    lineCounter,
    uniqueKeys: false,
    stringKeys: true,
    prettyErrors: false,
  } as const;
  const documents = parseAllDocuments(text, options);
  const [flaw] = documents.flatMap(({ errors }) => errors);
  if (flaw) {
    const template = text.search(/\{\{/);
    if (template < 0) throw refusal('invalid', String(lineAt(flaw.pos[0])), `it is not YAML: ${flaw.message}`);
    throw refusal(
      'invalid',
      String(lineAt(template)),
      'it is not YAML, but a Helm template; render it first, with helm template',
    );
  }
  return documents.flatMap((document) => {
    const { contents } = document;
    if (!contents || (isScalar(contents) && contents.value === null)) return [];
    expandAliases(contents);
    const starts = isMap(contents) ? contents.items.filter(({ key }) => String(key) === 'kind') : [];
    const again = starts[1]?.key;
    if (isNode(again))
      throw refusal(
        'invalid',
        String(lineAt(again.range?.[0])),
        'a second object starts here; put a line with --- before it',
      );
    // The API's own lists name the kind once, for all their items.
    const [, kind] = /^(\w*)List$/.exec(String(starts[0]?.value)) ?? [];
    const items = kind !== undefined && isMap(contents) && contents.get('items');
    return (isSeq(items) ? items.items : [contents]).filter(isNode).map((node) => {
      const value: unknown = node.toJS(document);
      return { line: lineAt(node.range?.[0]), value: { kind, ...(isRecord(value) && value) } };
    });
  });
}
