// Control characters but tab and newline, and the marks that break or reorder a line.
const controls = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029]/gu;
const zeroWidth = /[\p{Mn}\p{Me}\p{Cf}]/u;
const doubleWidth =
  /[\p{Emoji_Presentation}\p{Script=Han}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6]/u;

export function hasControls(text: string): boolean {
  return text.search(controls) >= 0;
}

/** Text that cannot drive a terminal. The escapes are those of JSON and YAML, so both keep their meaning. */
export function escapeControls(text: string): string {
  return text.replace(controls, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Text that cannot pass for another row either. */
export function oneLine(text: string): string {
  return escapeControls(text.replace(/\r?\n|\t/g, ' '));
}

/** The columns that text takes on a terminal. */
export function widthOf(text: string): number {
  let width = 0;
  for (const character of text) width += zeroWidth.test(character) ? 0 : doubleWidth.test(character) ? 2 : 1;
  return width;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
