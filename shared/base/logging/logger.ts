import { type DestinationStream, type Logger as PinoLogger, pino } from 'pino';
import pretty from 'pino-pretty';

export type Logger = PinoLogger;

/** Drops a line that cannot be written, as on a full disk. Left to itself, pino would throw it at the caller. */
function standardError(): DestinationStream {
  // A stream that has failed keeps every later line in memory, so it is replaced.
  const open = (): DestinationStream =>
    pino.destination({ dest: 2, sync: true }).on('error', () => {
      stream = open();
    });
  let stream = open();
  return { write: (line) => stream.write(line) };
}

/** JSON lines on standard error, or readable ones when that is a terminal. */
export function createLogger(level: string): Logger {
  const destination = process.stderr.isTTY
    ? pretty({ destination: 2, sync: true, singleLine: true, ignore: 'pid,hostname' })
    : standardError();
  return pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    destination,
  );
}
