import { stringifyJson } from '../../../schemas/json.js';
import { escapeHtml } from '../../base/templates/html.js';
import type { Inserted, Piece } from '../../base/templates/pieces.js';

/** Puts the secrets into a stretch of an author's text. */
export type Fill = (text: string) => string;

/** Writes the values of one text, so that its reader gets each of them as a value and nothing more. */
export interface Encoder {
  /** Told of the author's text as it goes by, without and with its secrets. */
  pass?(written: string, filled: string): void;
  encode(value: Inserted): string;
}

/** Stretches are filled one by one, so that no reference to a secret can be put together from parts. */
export function join(pieces: Piece[], encoder: Encoder, fill: Fill): string {
  let text = '';
  for (const piece of pieces) {
    if (typeof piece === 'string') {
      const filled = fill(piece);
      encoder.pass?.(piece, filled);
      text += filled;
    } else {
      text += encoder.encode(piece);
    }
  }
  return text;
}

export const asText: Encoder = { encode: String };

/** What the author has already encoded with a filter is not encoded twice. */
function percentEncoded(value: Inserted): string {
  const text = String(value);
  if (value.filter === 'url_encode' || value.filter === 'cgi_escape') return text.replaceAll('+', '%20');
  return encodeURIComponent(value.filter === 'uri_escape' ? decodeURIComponent(text) : text);
}

// A secret that is not filled yet may hold the scheme, the host, or all of the address up to a part of its query.
const scheme = /^\s*(?:(?:https?|\$\{secret:\w+\}):\/\/|(?=\$\{))/i;
const wholeHost = /^(?:[^/\\?#]+(?<!:)[/?#]|[^/\\?#]*\$\{secret:\w+\}&)/;

/** Whether this start of an address has got past its host. */
export function hasWholeHost(start: string): boolean {
  // As the URL parser reads it.
  const text = start.replace(/[\t\n\r]/g, '');
  return scheme.test(text) && wholeHost.test(text.replace(scheme, ''));
}

const tagInHost = 'is in the scheme or host; a tag may only come after the / or ? that follows them';

/** With `isPath`, the text follows an address, and has no host of its own. */
export function inUrl({ isPath }: { isPath: boolean }): Encoder {
  let start = '';
  let isInQuery = false;
  let isPastHost = isPath;
  return {
    pass: (_written, filled) => {
      if (!isPastHost) start += filled;
      isPastHost ||= hasWholeHost(start);
      isInQuery ||= /[?#]|\$\{secret:\w+\}&/.test(filled);
    },
    encode: (value) => {
      if (!isPastHost) value.refuse(tagInHost);
      if (typeof value.value === 'object' && /^[[{]/.test(value.text))
        value.refuse('is a list or an object; name one of its members');
      const text = percentEncoded(value);
      // No encoding saves these: %2E is read as a dot too.
      if (!isInQuery && /^\.{0,2}$/.test(text))
        value.refuse(`is ${text ? `"${text}"` : 'empty'}, which would name another path`);
      return text;
    },
  };
}

export const headerText = /^[\t\x20-\x7e\x80-\xff]*$/;

export const inHeader: Encoder = {
  encode: (value) =>
    headerText.test(String(value))
      ? value.text
      : value.refuse(
          'is not one line of Latin-1 text, as a header must be; add "| url_encode", or send it in the body',
        ),
};

function inJson(): Encoder {
  let [isInString, isEscaped] = [false, false];
  return {
    pass: (written) => {
      for (const character of written) {
        if (character === '"' && !isEscaped) isInString = !isInString;
        isEscaped = character === '\\' && !isEscaped;
      }
    },
    encode: (value) => {
      if (isInString) return JSON.stringify(String(value)).slice(1, -1);
      return value.filter === 'json' || value.filter === 'jsonify' ? value.text : stringifyJson(value.value);
    },
  };
}

function inXml(): Encoder {
  let isInCdata = false;
  return {
    pass: (written) => {
      for (const [mark] of written.matchAll(/<!\[CDATA\[|\]\]>/g)) isInCdata = mark !== ']]>';
    },
    encode: (value) => {
      if (isInCdata) return String(value).replace(/(?<=^|\])>/g, ']]><![CDATA[>');
      return /^(?:xml_)?escape(?:_once)?$/.test(value.filter ?? '') ? value.text : escapeHtml(String(value));
    },
  };
}

function inParts(boundary: string): Encoder {
  return {
    encode: (value) =>
      String(value).includes(`--${boundary}`) ? value.refuse("holds the boundary of the body's parts") : value.text,
  };
}

/** By the job's `Content-Type`. Without one, text that starts as a JSON object does is taken for JSON. */
export function inBody(contentType: string | undefined, [start]: Piece[]): Encoder {
  if (contentType === undefined) return typeof start === 'string' && /^[\s[]*\{\s*"/.test(start) ? inJson() : asText;
  const [type = ''] = contentType.toLowerCase().split(';');
  const [, boundary] = /;\s*boundary="?([^";]+)/i.exec(contentType) ?? [];
  if (type.includes('json')) return inJson();
  if (type.includes('x-www-form-urlencoded')) return { encode: percentEncoded };
  if (/[/+](?:xml|html)\b/.test(type)) return inXml();
  return boundary ? inParts(boundary.trim()) : asText;
}
