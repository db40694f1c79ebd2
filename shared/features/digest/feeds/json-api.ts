import { ExactDecimal } from '../../../../schemas/exact-number.js';
import { checkDepth, isRecord, parseJson } from '../../../../schemas/json.js';
import { hasMoreValuesThan } from '../../../../schemas/json-scan.js';
import { limits } from '../../../../schemas/limits.js';
import type { FieldMapping } from '../params.js';
import { type Entry, type ItemRules, itemsOf } from './entries.js';
import type { FeedItems } from './item.js';
import { usableLinks } from './links.js';

const pathInBraces: RegExp = /\{([^{}]+)\}/g;

export function readJson(text: string): unknown {
  if (hasMoreValuesThan(text, limits.jsonValues)) throw new Error(`It holds over ${limits.jsonValues} values`);
  try {
    checkDepth(JSON.parse(text));
  } catch (error) {
    // The parser's own message quotes the reply, which may repeat a credential.
    throw new Error(
      error instanceof SyntaxError ? 'It is not valid JSON' : `It is nested over ${limits.jsonDepth} deep`,
    );
  }
  return parseJson(text);
}

function member(value: unknown, name: string): unknown {
  if (Array.isArray(value)) return value[Number(name)];
  return isRecord(value) && Object.hasOwn(value, name) ? value[name] : undefined;
}

function valueAt(root: unknown, path: string): unknown {
  return member(root, path) ?? path.split('.').reduce(member, root);
}

function textAt(root: unknown, path: string | undefined): string | undefined {
  const value = path === undefined ? undefined : valueAt(root, path);
  const isScalar = ['string', 'number', 'bigint'].includes(typeof value) || value instanceof ExactDecimal;
  return isScalar ? String(value) : undefined;
}

/** Nothing if a value is missing, since the address would then lead somewhere else. */
function linkOf(record: unknown, link: string): string | undefined {
  const paths = [...link.matchAll(pathInBraces)].map(([, path = '']) => path.trim());
  if (paths.length === 0) return textAt(record, link);
  if (!paths.every((path) => textAt(record, path))) return undefined;
  return link.replace(pathInBraces, (_whole, path: string) =>
    encodeURIComponent(String(textAt(record, path.trim())).toWellFormed()),
  );
}

/** A mapping that fits no item is a mistake, or an API that has changed, so it fails rather than yield nothing. */
export function itemsOfApi(
  text: string,
  fields: FieldMapping,
  address: string | undefined,
  rules: ItemRules,
): FeedItems {
  const reply = readJson(text);
  const records = fields.items === undefined ? reply : valueAt(reply, fields.items);
  if (!Array.isArray(records)) {
    throw new Error(fields.items ? `It has no list at "${fields.items}"` : 'It is not a list; say where its items are');
  }
  const entries = records.map(
    (record: unknown): Entry => ({
      id: textAt(record, fields.id),
      links: usableLinks([linkOf(record, fields.link)], address),
      titles: [{ value: textAt(record, fields.title), kind: 'unstated' }],
      dates: [textAt(record, fields.published)],
      summaries: [{ value: textAt(record, fields.summary), kind: 'unstated' }],
    }),
  );
  const found = itemsOf(entries, entries.length, rules);
  const total = entries.length;
  if (total > 0 && !entries.some(({ titles }) => titles[0]?.value))
    return { items: [], dropped: { noTitle: total }, error: `No item has a title at "${fields.title}"` };
  if (found.dropped.noLink === total)
    return { ...found, error: 'No item has an http:// or https:// link where the mapping says' };
  return found;
}
