import { Document, type ScalarTag, visit } from 'yaml';
import { ExactDecimal } from '../../schemas/json.js';
import { escapeControls, hasControls } from '../output/text.js';

const exactDecimal: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof ExactDecimal,
  resolve: (digits) => new ExactDecimal(digits),
  stringify: ({ value }) => String(value),
};

/** Only they have escapes. A block would lose a blank start, and a bare << would be read back as a merge. */
function needsDoubleQuotes(text: string): boolean {
  return hasControls(text) || /^\s|^<<$/.test(text);
}

/** YAML that keeps every digit, and is safe to show on a terminal. */
export function toYaml(value: unknown): string {
  const document = new Document(value, { customTags: (tags) => [exactDecimal, ...tags], aliasDuplicateObjects: false });
  visit(document, {
    Scalar: (_place, node) => {
      if (typeof node.value === 'string' && needsDoubleQuotes(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return escapeControls(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true })).replace(/\n$/, '');
}
