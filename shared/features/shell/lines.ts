import type { Readable } from 'node:stream';
import { limits } from '../../../schemas/limits.js';

// Far more than the log keeps, so that the worker redacts a secret whole before it shortens the line.
const longestLine = 16 * limits.logLineLength;

/** Reports each line of a stream. Unlike `readline`, it holds only the start of a line that never ends. */
export function forEachLine(stream: Readable, onLine: (line: string) => void): void {
  let line = '';
  const flush = (): void => {
    onLine(line.replace(/\r$/, ''));
    line = '';
  };
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    for (const [index, part] of chunk.split('\n').entries()) {
      if (index > 0) flush();
      line += part.slice(0, longestLine - line.length);
    }
  });
  // Prepended, so that the last line is reported before a child process's own `close`.
  stream.prependOnceListener('close', () => line && flush());
}
