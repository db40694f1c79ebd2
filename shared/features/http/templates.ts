import { refusal, within } from '../../../schemas/errors.js';
import { isRecord, stringifyJson } from '../../../schemas/json.js';
import { isHttpUrl } from '../../../schemas/params.js';
import { checkPieces, fixedStartOf } from '../../base/templates/check-pieces.js';
import { checkRenderedLength } from '../../base/templates/liquid.js';
import { hasTags, type Inserted, PieceRenderer } from '../../base/templates/pieces.js';
import { type RunFacts, scopeOf, showsInput } from '../../core/handlers/template-scope.js';
import {
  asText,
  type Encoder,
  type Fill,
  hasWholeHost,
  headerText,
  inBody,
  inHeader,
  inUrl,
  join,
} from './encoding.js';

/** The parameters of `http` and `pool` whose texts are templates. */
type Templated = Partial<Record<'url' | 'path' | 'confirmUrl' | 'headers' | 'body', unknown>>;

export interface Content {
  /** Used unless the job names one. */
  type: string;
  text: string;
}

function mapTexts(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item, index) => within(String(index), () => mapTexts(item, change)));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [name, within(name, () => mapTexts(member, change))]),
  );
}

function forEachTemplate({ url, path, confirmUrl, headers, body }: Templated, visit: (text: string) => void): void {
  mapTexts({ url, path, confirmUrl, headers, body }, visit);
}

function scopeOfRequest(run: RunFacts): object {
  return scopeOf(run, { idempotencyKey: run.idempotencyKey });
}

export function templatesShowInput(params: Templated): boolean {
  let found = false;
  forEachTemplate(params, (text) => {
    found ||= showsInput(text);
  });
  return found;
}

function checkUrl(field: string, url: string): void {
  if (!isHttpUrl(url)) throw refusal('invalid', field, 'must be an http:// or https:// address');
}

export function checkTemplates(params: Templated & { headers?: Record<string, string> | undefined }): void {
  const names = scopeOfRequest({} as RunFacts);
  forEachTemplate(params, (text) => checkPieces(text, names));
  for (const [field, template] of Object.entries({ url: params.url, confirmUrl: params.confirmUrl })) {
    if (typeof template !== 'string') continue;
    const { text, isWhole } = fixedStartOf(template);
    if (!isWhole && !hasWholeHost(text))
      throw refusal('invalid', field, 'has a tag in its scheme or host; put tags after the / or ? that follows them');
    checkUrl(field, text);
  }
  for (const [name, value] of Object.entries(params.headers ?? {})) {
    if (name.toLowerCase() === 'host' && !fixedStartOf(value).isWhole)
      throw refusal('invalid', `headers.${name}`, 'has a tag, and a run may not choose the host; write it in full');
  }
}

/** Fills the templates of one request. Each method refuses, by its field, what this run's values cannot fill. */
export class RequestTemplates {
  private readonly renderer: PieceRenderer;

  constructor(
    run: RunFacts,
    timezone: string,
    private readonly fill: Fill,
  ) {
    this.renderer = new PieceRenderer(scopeOfRequest(run), timezone);
  }

  url(field: 'url' | 'confirmUrl', template: string): string {
    const url = within(field, () => this.line(template, inUrl({ isPath: false }))).trim();
    checkUrl(field, url);
    return url;
  }

  /** Starts with a slash, unless it is empty. */
  path(template: string): string {
    const path = within('path', () => this.line(template, inUrl({ isPath: true }))).trim();
    return path === '' || path.startsWith('/') ? path : `/${path}`;
  }

  headers(templates: Record<string, string> = {}): Record<string, string> {
    const fillHeader = (template: string): string => {
      const value = this.line(template, inHeader);
      if (!headerText.test(value)) throw refusal('invalid', '', 'must be one line of Latin-1 text');
      return value;
    };
    return within('headers', () => mapTexts(templates, fillHeader)) as Record<string, string>;
  }

  body(template: unknown, contentType: string | undefined): Content {
    const body = within('body', () => {
      if (typeof template !== 'string' || this.renderer.isOneValue(template)) return this.json(template);
      const pieces = this.renderer.render(template);
      return join(pieces, inBody(contentType, pieces), this.fill);
    });
    if (typeof body === 'string') return { type: 'text/plain; charset=utf-8', text: body };
    return { type: 'application/json', text: stringifyJson(body) };
  }

  private json(template: unknown): unknown {
    return mapTexts(template, (text) => {
      const pieces = this.renderer.render(text);
      if (!this.renderer.isOneValue(text)) return join(pieces, asText, this.fill);
      const { value, text: shown } = pieces[0] as Inserted;
      return value instanceof Date ? shown : value;
    });
  }

  private line(template: string, encoder: Encoder): string {
    const text = join(this.renderer.render(template), encoder, this.fill);
    if (hasTags(template)) checkRenderedLength(text.length);
    return text;
  }
}
