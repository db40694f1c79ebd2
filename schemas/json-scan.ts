// Walks over JSON text without building its values. A pattern for a whole string would overflow the stack on a long one.

/** The place just past the string that opens at `start`, or the end of the text if it never closes. */
function endOfString(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === '"') return at + 1;
    if (text[at] === '\\') at++;
  }
  return text.length;
}

/** Whether there are more than `most` members and items, at any depth. An empty list or object counts as holding one. */
export function hasMoreValuesThan(text: string, most: number): boolean {
  if (text.length <= most) return false;
  let count = 0;
  for (let at = 0; at < text.length && count <= most; at++) {
    const character = text[at];
    if (character === '"') at = endOfString(text, at) - 1;
    else if (character === ',' || character === '[' || character === '{') count++;
  }
  return count > most;
}

/** The text with each number for which `replace` has an answer replaced by it. */
export function replaceNumbers(text: string, replace: (literal: string) => string | undefined): string {
  const token = /"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
  const parts: string[] = [];
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') {
      token.lastIndex = endOfString(text, match.index);
      continue;
    }
    const replacement = replace(match[0]);
    if (replacement === undefined) continue;
    parts.push(text.slice(copied, match.index), replacement);
    copied = token.lastIndex;
  }
  return parts.join('') + text.slice(copied);
}
