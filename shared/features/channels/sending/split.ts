import type { Line, Message } from '../../../../schemas/delivery.js';
import { PermanentError } from '../../../core/handlers/handler.js';

/** One request's share of a message. */
export interface Portion extends Pick<Message, 'title' | 'lines'> {
  /** Counts from 0. Only the first mentions anyone. */
  index: number;
}

/** The largest count from 0 to `most` that fits, given that every smaller one does too. */
function mostThatFit(most: number, fits: (count: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

const characters = new Intl.Segmenter();

/** Cuts a line that is too long by itself, between spans or else between characters. */
function cut(line: Line, fits: (line: Line) => boolean): [Line, Line] {
  const withSpans = (spans: Line['spans']): Line => ({ ...line, spans });
  const whole = mostThatFit(line.spans.length, (count) => fits(withSpans(line.spans.slice(0, count))));
  if (whole > 0) return [withSpans(line.spans.slice(0, whole)), withSpans(line.spans.slice(whole))];
  const [span = { text: '' }, ...others] = line.spans;
  // A link that cannot fit is dropped, and its words are kept.
  const format = fits(withSpans([{ ...span, text: '…' }])) ? span : { text: span.text };
  const upTo = (length: number): Line => withSpans([{ ...format, text: span.text.slice(0, length).toWellFormed() }]);
  const room = mostThatFit(span.text.length, (length) => fits(upTo(length)));
  if (room === 0) throw new PermanentError('The title and mentions alone are too large for this channel');
  const length = characters.segment(span.text).containing(room)?.index || room;
  return [
    upTo(length),
    withSpans([{ ...format, text: span.text.slice(length).toWellFormed() }, ...others].filter(({ text }) => text)),
  ];
}

/** The bodies that a message needs, each at most `maxBytes` by `sizeOf`: split between items, or else between lines. */
export function split<Body>(
  { title, lines }: Message,
  render: (portion: Portion) => Body,
  { maxBytes, sizeOf }: { maxBytes: number; sizeOf(body: Body): number },
): Body[] {
  const whole = render({ title, lines, index: 0 });
  if (sizeOf(whole) <= maxBytes) return [whole];
  const fits = (some: Line[]): boolean =>
    sizeOf(render({ title: `${title} (999/999)`, lines: some, index: 0 })) <= maxBytes;
  const shares: Line[][] = [];
  const rest = [...lines];
  do {
    const count = mostThatFit(Math.min(rest.length, maxBytes), (taken) => fits(rest.slice(0, taken)));
    if (count > 0) {
      const itemEnd =
        count < rest.length ? rest.slice(0, count + 1).findLastIndex(({ startsItem }) => startsItem) : count;
      shares.push(rest.splice(0, itemEnd > 0 ? itemEnd : count));
    } else {
      const [head, tail] = cut(rest.shift() ?? { spans: [] }, (line) => fits([line]));
      shares.push([head]);
      if (tail.spans.length > 0) rest.unshift(tail);
    }
  } while (rest.length > 0);
  return shares.map((share, index) =>
    render({ title: `${title} (${index + 1}/${shares.length})`, lines: share, index }),
  );
}

export function jsonBytes(body: object): number {
  return Buffer.byteLength(JSON.stringify(body));
}
