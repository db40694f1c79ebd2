import { badField, type Dialect, dayOfWeek, type Field, year } from './fields.js';

/** The values, in order, that a field of numbers, names, ranges and steps stands for. */
export function readValues(text: string, field: Field, dialect: Dialect): number[] {
  const values = splitList(text, field).flatMap((item) => readItem(item, field, dialect));
  return [...new Set(values)].sort((a, b) => a - b);
}

export function splitList(text: string, field: Field): string[] {
  if (/[，、]/.test(text)) throw badField(field, `"${text}" has a full-width comma; use ","`);
  const items = text.split(',');
  if (items.includes('')) throw badField(field, `"${text}" has an empty item; remove the spare comma or space`);
  return items;
}

/** One item of a list: `5`, `MON`, `1-5` or `*`, perhaps with a step. */
export function readItem(item: string, field: Field, dialect: Dialect): number[] {
  if (item === '?') {
    const rule = dialect === 'unix' ? 'unix has no "?"' : '"?" stands only for a whole day field';
    throw badField(field, `${rule}; write *`);
  }
  const parts = /^(?:\*|(\w+)(?:-(\w+))?|(?=\/))(?:\/(\d+))?$/.exec(item);
  if (!parts) throw unreadable(item, field);
  const [, from, to, stepText] = parts;
  const step = stepText === undefined ? undefined : readStep(item, Number(stepText), field, dialect);
  const springWeek = field === dayOfWeek.spring;

  // Spring's week runs from Monday (1) to Sunday (7), though it also takes 0.
  if (from === undefined) return count(springWeek ? 1 : field.min, field.max, step);
  const first = readValue(from, field);
  if (to === undefined) {
    if (step === undefined) return [first];
    if (dialect === 'unix') {
      throw badField(field, `unix takes a step only after * or a range; write ${first}-${field.max}/${step}`);
    }
    return count(springWeek && from === 'SUN' ? 7 : first, field.max, step);
  }

  const last = springWeek && to === 'SUN' ? 7 : readValue(to, field);
  if (springWeek && last === 7 && (from === 'SUN' || first === 7)) {
    throw badField(field, `spring reads "${item}" as the whole week; write SUN or *`);
  }
  const start = springWeek && first === 7 ? 0 : first;
  if (start <= last) return count(start, last, step);
  if (dialect !== 'quartz' || field === year) throw backwards(item, start, last, field, dialect);
  const size = field.max - field.min + 1;
  return count(start, last + size, step).map((value) => (value > field.max ? value - size : value));
}

export function readValue(text: string, field: Field): number {
  const named = field.words?.indexOf(text) ?? -1;
  if (named >= 0) return field.min + named;
  if (!/^\d+$/.test(text)) throw unreadable(text, field);
  const value = Number(text);
  if (value < field.min || value > field.max) throw badField(field, `${text} is out of range; use ${allowed(field)}`);
  return value;
}

function readStep(item: string, step: number, field: Field, dialect: Dialect): number {
  if (step === 0) throw badField(field, `"${item}" has a step of 0; use 1 or more`);
  if (dialect !== 'quartz') {
    if (item.startsWith('/')) throw badField(field, `"${item}" has no start; write *${item}`);
  } else if (field.words && /^[A-Z]/.test(item)) {
    throw badField(field, `quartz ignores the step after a name in "${item}"; use numbers, or list the names`);
  } else if (step > field.max) {
    throw badField(field, `the step in "${item}" is over ${field.max}; use a smaller one, or an "every" trigger`);
  }
  return step;
}

function count(first: number, last: number, step: number = 1): number[] {
  const values: number[] = [];
  for (let value = first; value <= last; value += step) values.push(value);
  return values;
}

function allowed({ min, max, words }: Field): string {
  return words ? `${min}-${max} or ${words[0]}-${words.at(-1)}` : `${min}-${max}`;
}

function unreadable(text: string, field: Field): Error {
  return badField(
    field,
    `"${text}" cannot be read; use ${allowed(field)}, *, a range (a-b), a list (a,b) or a step (*/n)`,
  );
}

function backwards(item: string, first: number, last: number, field: Field, dialect: Dialect): Error {
  if (field === year) return badField(field, `"${item}" runs backwards; write ${last}-${first}`);
  const span = (from: number, to: number): string => (from === to ? `${from}` : `${from}-${to}`);
  const fix = `${span(first, field.max)},${span(field.min, last)}`;
  return badField(field, `"${item}" runs backwards, and ${dialect} does not wrap around; write ${fix}`);
}
