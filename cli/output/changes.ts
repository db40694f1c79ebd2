import type { ApplyResult, MovedTimes } from '../../schemas/belfry-file.js';
import { type FieldChange, sidesOf } from '../../schemas/field-changes.js';
import { stringifyJson } from '../../schemas/json.js';
import { align, section } from './table.js';
import { count, oneLine } from './text.js';
import { showTime } from './time.js';

/** A line for each field. */
export function fieldLines(changes: FieldChange[]): string[] {
  return changes.map((change) => {
    const [before = '(not set)', after = '(not set)'] = sidesOf(change, stringifyJson);
    return oneLine(`${change.field}: ${before} → ${after}`);
  });
}

function cancelLines({ runs, timers }: NonNullable<ApplyResult['jobs'][number]['cancels']>): string[] {
  if (timers === undefined) return [`cancelled ${count(runs, 'waiting run')}`];
  const others = runs > timers ? ` and ${count(runs - timers, 'other waiting run')}` : '';
  return [`cancels ${count(timers, 'timer')}${others}`];
}

function timeLines({ job, timezone, before, after }: MovedTimes): string {
  const listed = (times: string[]): string => times.map((time) => showTime(time, timezone ?? undefined)).join(', ');
  return section(
    job,
    align([
      ['before', listed(before) || 'none'],
      ['after', listed(after) || 'none'],
    ]),
  );
}

/** A line for each thing in a file, with what a dry run adds below it. `schedules` has more cells for a job's line. */
export function applyInWords(result: ApplyResult, schedules: Map<string, string[]>): string {
  const { dryRun, jobs, fireTimes = [] } = result;
  const entries = [
    ...(['channels', 'calendars', 'pools', 'rotas'] as const).flatMap((kind) =>
      result[kind].map(({ change, name, fields = [] }) => ({
        cells: [change, kind.slice(0, -1), name],
        details: fieldLines(fields),
      })),
    ),
    ...jobs.map(({ change, key, fields = [], cancels }) => ({
      cells: [change, 'job', key, ...(schedules.get(key) ?? [])],
      details: cancels ? cancelLines(cancels) : fieldLines(fields),
    })),
  ];
  const heads = align(entries.map(({ cells }) => cells)).split('\n');
  const lines = entries.flatMap(({ details }, index) => [heads[index], ...details.map((line) => `  ${line}`)]);
  return [
    lines.join('\n') || 'Nothing to apply.',
    fireTimes.length > 0 &&
      `\n${section('Fire times, from the first that moves', fireTimes.map(timeLines).join('\n'))}\n`,
    dryRun && 'This was a dry run: nothing was changed.',
  ]
    .filter(Boolean)
    .join('\n');
}
