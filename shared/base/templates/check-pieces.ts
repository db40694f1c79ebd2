import { analyzeSync, type Template, Tokenizer, type TopLevelToken, TypeGuards } from 'liquidjs';
import { messageOf, refusal } from '../../../schemas/errors.js';
import { truncate } from '../../../schemas/limits.js';
import { secretReference } from '../../../schemas/secret-reference.js';
import { engineIn, hasTags, parsePieces } from './pieces.js';

const keepLiteral = 'To send {{ or {% as it is, put it between {% raw %} and {% endraw %}';

function refuse(message: string): never {
  throw refusal('invalid', '', message);
}

function reading<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    return refuse(`is not a usable Liquid template (${truncate(messageOf(error), 300)}). ${keepLiteral}`);
  }
}

function tokensOf(template: string): TopLevelToken[] {
  return reading(() => new Tokenizer(template).readTopLevelTokens(engineIn('UTC').options));
}

function tagNameOf(token: TopLevelToken): string {
  return TypeGuards.isTagToken(token) ? token.name : '';
}

/** A secret is filled only into the author's own text, after rendering. What `capture` holds has become a value. */
function checkSecrets(tokens: TopLevelToken[]): void {
  let openCaptures = 0;
  for (const [index, token] of tokens.entries()) {
    const [text, name, next] = [token.getText(), tagNameOf(token), tokens[index + 1]];
    openCaptures += Number(name === 'capture') - Number(name === 'endcapture');
    if ((openCaptures > 0 || !TypeGuards.isHTMLToken(token)) && text.search(secretReference) >= 0)
      refuse('has a secret inside a tag; write the reference outside {{ }}, {% %} and capture');
    if (next && /\$\{secret:\w*$/.test(text)) refuse("has a tag in a secret's name; write the name in full");
  }
}

function checkVariables(nodes: Template[], scope: object): void {
  const known = new Map<string, unknown>(Object.entries(scope));
  for (const [name, uses] of Object.entries(reading(() => analyzeSync(nodes, { partials: false })).globals)) {
    const members = name === 'run' ? uses.map(({ segments }) => segments[1]) : [];
    const stray = members.find((member) => typeof member === 'string' && (member === name || !known.has(member)));
    if (known.has(name) && stray === undefined) continue;
    const wrong = truncate(stray === undefined ? name : `${name}.${stray}`, 200);
    refuse(`reads ${wrong}, which does not exist; use one of ${[...known.keys()].join(', ')}. ${keepLiteral}`);
  }
}

/** Refuses a template for `PieceRenderer` that no run could fill. `scope` is a sample, and only its names count. */
export function checkPieces(template: string, scope: object): void {
  if (!hasTags(template)) return;
  checkSecrets(tokensOf(template));
  checkVariables(
    reading(() => parsePieces(template, 'UTC')),
    scope,
  );
}

/** The text that every rendering starts with, and whether that is all of it. */
export function fixedStartOf(template: string): { text: string; isWhole: boolean } {
  let text = '';
  for (const token of tokensOf(template)) {
    if (TypeGuards.isHTMLToken(token)) text += token.getText();
    else if (!/^(?:end)?raw$/.test(tagNameOf(token))) return { text, isWhole: false };
  }
  return { text, isWhole: true };
}
