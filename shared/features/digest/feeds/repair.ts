import type { Format } from './parser-process.js';

// Feeds are often pasted together from strings. feedsmith refuses some of the results, and misreads others in silence.

const name = String.raw`[\p{L}_][\p{L}\p{N}_.:-]{0,100}`;
const soundAttributes = String.raw`(?:\s+${name}\s*=\s*(?:"[^"]*"|'[^']*')){0,100}\s*`;
const tag: RegExp = new RegExp(String.raw`<(/?)(${name})(?:(${soundAttributes}/?)|([\s/][^<>]*))>`, 'uy');
const attribute: RegExp = /(?<![\w:.-])([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))/g;
const instruction: RegExp = /<\?[^<>]*\?>/y;
const bareAmpersand: RegExp = /&(?!#?\w{1,32};)/g;
const addressAhead: RegExp = /\s*https?:\/\//y;

const holdsText: RegExp = /^(?:[\w.-]+:)?(?:title|subtitle|description|summary|encoded)$|^(?:atom:)?content$/;
const isItem: RegExp = /^(?:atom:|rss:)?(?:item|entry)$/;
const isField: RegExp =
  /^(?:[\w.-]+:)?(?:item|entry|title|link|guid|id|pubdate|date|published|updated|description|enclosure)$/;

interface Tag {
  source: string;
  /** In lower case. */
  name: string;
  attributes: string;
  isEnd: boolean;
  isEmpty: boolean;
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function withAmpersands(text: string): string {
  return text.includes('&') ? text.replace(bareAmpersand, '&amp;') : text;
}

function readableAttributes(text: string): string {
  const pairs = [...text.matchAll(attribute)].map(
    ([, key, double, single, bare]) => ` ${key}="${(double ?? single ?? bare ?? '').replaceAll('"', '&quot;')}"`,
  );
  return pairs.join('');
}

function tagAt(xml: string, at: number): Tag | undefined {
  const [source, slash, name, sound, sloppy = ''] = matchAt(tag, xml, at) ?? [];
  if (!source || !name) return undefined;
  const attributes = sound?.replace(/\/$/, '') ?? readableAttributes(sloppy.replace(/\/$/, ''));
  return { source, name: name.toLowerCase(), attributes, isEnd: slash === '/', isEmpty: source.endsWith('/>') };
}

class Repair {
  items = 0;
  readonly output: string[] = [];
  private readonly open: string[] = [];
  private readonly openCounts = new Map<string, number>();
  private itemDepth = 0;
  /** Inside an element that holds text, whose `<` starts no tag unless the text is XHTML. */
  private text: { name: string; isXhtml: boolean; isClosed: boolean; depth: number } | undefined;
  /** Where each closing sign comes next, so that many unclosed openings cost one search. */
  private readonly ahead = new Map<string, number>();

  constructor(
    private readonly xml: string,
    private readonly format: Format,
  ) {
    let at = 0;
    for (let next = xml.indexOf('<'); next >= 0; next = xml.indexOf('<', at)) {
      if (next > at) this.output.push(withAmpersands(xml.slice(at, next)));
      at = next + (this.copySection(next) || this.copyTag(next) || this.escape());
    }
    this.output.push(withAmpersands(xml.slice(at)));
  }

  private find(sign: string, from: number): number {
    const known = this.ahead.get(sign) ?? -1;
    if (known >= from) return known;
    const found = this.xml.indexOf(sign, from);
    this.ahead.set(sign, found < 0 ? Infinity : found);
    return found < 0 ? Infinity : found;
  }

  /** This and the next two answer how many characters they used. */
  private copySection(at: number): number {
    const { xml, text } = this;
    if (xml.startsWith('<![CDATA[', at)) {
      const end = this.find(']]>', at) + 3;
      if (end === Infinity) return 0;
      this.output.push(xml.slice(at, end));
      return end - at;
    }
    if (xml.startsWith('<!--', at)) {
      const end = this.find('-->', at + 4) + 3;
      return end < (text ? this.find(`</${text.name}>`, at) + 1 : Infinity) ? end - at : 0;
    }
    return text ? 0 : (matchAt(instruction, xml, at)?.[0].length ?? 0);
  }

  private copyTag(at: number): number {
    const { xml, text } = this;
    if (text?.isClosed && !text.isXhtml && xml[at + 1] !== '/') return 0;
    const found = tagAt(xml, at);
    if (!found) return 0;
    const { source, name, isEnd, isEmpty } = found;
    if (text) {
      if (name === text.name && !isEmpty) text.depth += isEnd ? -1 : 1;
      const endsItem = isEnd && isItem.test(name);
      if (!text.isClosed && !isEnd && isField.test(name)) this.close(text.name);
      else if (text.depth > 0 && !endsItem) {
        if (!text.isXhtml) return 0;
        this.output.push(`<${isEnd ? '/' : ''}${name}${withAmpersands(found.attributes)}${isEmpty ? '/' : ''}>`);
        return source.length;
      }
      this.text = undefined;
    }
    if (isEnd) this.close(name);
    else this.start(found, at + source.length);
    return source.length;
  }

  private escape(): number {
    this.output.push('&lt;');
    return 1;
  }

  /** Whether the element ends before its item does, or outside of items before the next one starts. */
  private isClosed(startTag: string, name: string, from: number): boolean {
    const bounds = this.itemDepth > 0 ? ['</item>', '</entry>'] : ['<item>', '<item ', '<entry>', '<entry '];
    const end = this.find(`</${startTag.slice(1, name.length + 1)}`, from);
    return bounds.every((bound) => end <= this.find(bound, from));
  }

  private start({ source, name, attributes: given, isEmpty: isWrittenEmpty }: Tag, end: number): void {
    // Given RDF's table of contents, feedsmith skips every item that it leaves out.
    if (name === 'items') return;
    // A link holds no elements, so one that is still open was never closed.
    if (this.open.at(-1) === 'link') this.close('link');
    // feedsmith skips an Atom link that is all text.
    const attributes = /(?:^|:)link$/.test(name) && !given.trim() ? ' rel="alternate"' : withAmpersands(given);
    let isEmpty = isWrittenEmpty;
    if (name === 'link' && this.format !== 'Atom') {
      // feedsmith reads a link's attributes only in Atom's namespace.
      const asAtom = attributes.replace(/\s(?:rdf:resource|url)(?=\s*=)/i, ' href');
      const hasAddress = /\shref\s*=/i.test(asAtom);
      if (hasAddress) this.output.push(`<atom:link${asAtom}/>`);
      // A feed that has been through an HTML library has its address after an empty tag.
      if (matchAt(addressAhead, this.xml, end)) isEmpty = false;
      else if (hasAddress || isEmpty) return;
    }
    if (isItem.test(name)) {
      if (this.open.at(-1) === name) this.close(name);
      if (this.itemDepth === 0) this.items++;
      if (!isEmpty) this.itemDepth++;
    }
    this.output.push(`<${name}${attributes}${isEmpty ? '/' : ''}>`);
    if (isEmpty) return;
    this.open.push(name);
    this.openCounts.set(name, (this.openCounts.get(name) ?? 0) + 1);
    if (holdsText.test(name))
      this.text = { name, isXhtml: /xhtml/.test(attributes), isClosed: this.isClosed(source, name, end), depth: 1 };
  }

  /** Also closes what was left open inside it. An end without a start is left out. */
  private close(name: string): void {
    if (!this.openCounts.get(name)) return;
    for (let last = this.open.pop(); last !== undefined; last = this.open.pop()) {
      this.openCounts.set(last, (this.openCounts.get(last) ?? 0) - 1);
      if (isItem.test(last)) this.itemDepth--;
      this.output.push(`</${last}>`);
      if (last === name) return;
    }
  }
}

/** The document as its author meant it, with bare `<` and `&` escaped and tags balanced, and how many items it has. */
export function repairXml(xml: string, format: Format): { xml: string; items: number } {
  const { output, items } = new Repair(xml, format);
  return { xml: output.join(''), items };
}
