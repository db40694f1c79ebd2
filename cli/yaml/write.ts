import { Document, visit } from 'yaml';
import { exactDecimalTag } from '../../schemas/yaml-number.js';
import { escapeControls, hasControls } from '../output/text.js';

/** Only they have escapes. A block would lose a blank start, and a bare << would be read back as a merge. */
function needsDoubleQuotes(text: string): boolean {
  return hasControls(text) || /^\s|^<<$/.test(text);
}

/** YAML that keeps every digit, and is safe to show on a terminal. */
export function toYaml(value: unknown): string {
  const document = new Document(value, {
    customTags: (tags) => [exactDecimalTag, ...tags],
    aliasDuplicateObjects: false,
  });
  visit(document, {
    Scalar: (_key, node) => {
      if (typeof node.value === 'string' && needsDoubleQuotes(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return escapeControls(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true })).replace(/\n$/, '');
}
