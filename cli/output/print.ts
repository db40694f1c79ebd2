import { stringifyJson } from '../../schemas/json.js';
import { escapeControls } from './text.js';

export interface OutputOptions {
  json?: boolean;
}

/** All output passes through here or `printNotice`, so that nobody's text can drive the terminal. */
export function printLine(text: string): void {
  process.stdout.write(`${escapeControls(text)}\n`);
}

/** For what is not the answer, and so stays out of a pipe. */
export function printNotice(text: string): void {
  process.stderr.write(`${escapeControls(text)}\n`);
}

export function printWarnings(warnings: string[]): void {
  for (const warning of warnings) printNotice(`warning: ${warning}`);
}

/** Prints the value for a script, or its words for a person. */
export function print<Value>({ json }: OutputOptions, value: Value, inWords: (value: Value) => string): void {
  printLine(json ? stringifyJson(value, 2) : inWords(value));
}
