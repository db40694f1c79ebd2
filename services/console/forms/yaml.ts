import { parseDocument, stringify, visit } from 'yaml';
import { exactDecimalTag, resolveNumber } from '../../../schemas/yaml-number.js';

/** Reads numbers and merges as a belfry file does. */
export function fromYaml(text: string): unknown {
  const document = parseDocument(text, { schema: 'core', merge: true, stringKeys: true });
  if (document.errors[0]?.code === 'NON_STRING_KEY' && text.includes('{{'))
    throw new Error('Put a text with {{ in quotes');
  if (document.errors[0]) throw document.errors[0];
  visit(document, {
    Scalar: (_place, node) => {
      if (typeof node.value === 'number') node.value = resolveNumber(node.value, node.source ?? String(node.value));
    },
  });
  return document.toJS() ?? undefined;
}

export function toYaml(value: unknown): string {
  if (value === undefined) return '';
  return stringify(value, { lineWidth: 0, customTags: (tags) => [exactDecimalTag, ...tags] });
}
