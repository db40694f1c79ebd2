import { escapeHtml, mailFont } from '../../../base/templates/html.js';
import type { EditionInfo } from '../../reports/edition.js';
import type { Wording } from '../../reports/snapshot-wording.js';
import type { Problem, Section, Summary } from './summary.js';

// Styles are inline and the layout is tables, because many mail programs drop anything else.
const quiet = 'font-size:12px;font-weight:400;color:#667085';
const alarming = 'color:#b42318;font-weight:600';
const ruled = 'padding:8px 0;border-top:1px solid #e4e7ec;vertical-align:top';
const numeric = 'padding-left:10px;text-align:right;white-space:nowrap';

function tag(name: string, style: string, text: string): string {
  return `<${name} style="${style}">${escapeHtml(text)}</${name}>`;
}

function table(rows: string[][]): string {
  const body = rows.map((cells) => `<tr>${cells.join('')}</tr>`).join('\n');
  return `<table width="100%" cellspacing="0" cellpadding="0" style="font-size:14px;line-height:1.4">\n${body}\n</table>`;
}

function nameCell(name: string, detail: string): string {
  const style = `${ruled};overflow-wrap:anywhere;word-break:break-word`;
  return `<td style="${style}">${tag('div', 'font-weight:600', name)}${tag('div', quiet, detail)}</td>`;
}

function section({ heading, more }: Section<unknown>, rows: string[][]): string {
  const rest = more ? tag('p', `margin:4px 0 0;${quiet}`, more) : '';
  return `${tag('h2', 'margin:28px 0 8px;font-size:16px', heading)}\n${table(rows)}${rest}`;
}

function overview({ overall }: Summary, words: Wording): string {
  const tile = (label: string, value: string, format = ''): string =>
    `<td width="33%" style="padding:8px 0;vertical-align:top">${tag('div', quiet, label)}${tag('div', `font-size:17px;font-weight:600;${format}`, value)}</td>`;
  const tiles = table([
    [
      tile(words.workloads, overall.workloads),
      tile(words.pods, overall.pods),
      tile(words.replicas, overall.replicas, overall.isShort ? alarming : ''),
    ],
    [tile(words.cpu, overall.cpu), tile(words.memory, overall.memory)],
  ]);
  return `<div style="margin-top:16px;padding:6px 14px;background:#f4f6f9;border-radius:8px">${tiles}</div>`;
}

function groupSection({ groups }: Summary, words: Wording): string {
  if (groups.entries.length === 0) return '';
  const headings = [words.replicas, words.requests].map((text) =>
    tag('th', `padding-bottom:4px;${numeric};${quiet}`, text),
  );
  const rows = groups.entries.map(({ name, size, replicas, isShort, cpu, memory }) => [
    nameCell(name, size),
    tag('td', `${ruled};${numeric};${isShort ? alarming : ''}`, replicas),
    // One above the other, which leaves the name its room on a phone.
    `<td style="${ruled};${numeric}">${escapeHtml(cpu)}<br>${escapeHtml(memory)}</td>`,
  ]);
  return section(groups, [['<td></td>', ...headings], ...rows]);
}

function problemSection(problems: Section<Problem>): string {
  const style = `${ruled};width:42%;padding-left:10px;text-align:right;color:#b42318;overflow-wrap:anywhere`;
  return section(
    problems,
    problems.entries.map(({ name, location, state }) => [nameCell(name, location), tag('td', style, state)]),
  );
}

export function mailOf({ title, day, language }: EditionInfo, summary: Summary, words: Wording): string {
  return `<!doctype html>
<html lang="${language}">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1"><title>${escapeHtml(title)}</title></head>
<body style="margin:0;background:#ffffff">
<div style="max-width:640px;margin:0 auto;padding:20px 16px;font:15px/1.6 ${mailFont};color:#1c2330">
${tag('h1', 'margin:0;font-size:21px;line-height:1.35;overflow-wrap:anywhere', title)}
${tag('p', 'margin:2px 0 0;font-size:14px;color:#667085;overflow-wrap:anywhere', `${day} · ${summary.clusters}`)}
${overview(summary, words)}
${groupSection(summary, words)}
${summary.problems.map(problemSection).join('\n')}
${tag('p', `margin:28px 0 0;${quiet}`, words.footnote)}
</div>
</body>
</html>
`;
}
