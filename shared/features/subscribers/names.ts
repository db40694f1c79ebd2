import { isAddressHeading, outlookLabelHeading, personIn } from './addresses.js';
import { columnsHeaded, columnsWith, type Row, rowsSampled, type Section, textIn } from './columns.js';
import { isConsentWord } from './opt-outs.js';

const role =
  '(?:contact(?:person)?|customer|client|member|subscriber|recipient|reader|employee|staff|student|person|attendee)';
const chineseRole = '(?:联系人|聯絡人|联络人|收件人|订阅者|订阅人|读者|员工|职工|人员|成员|会员|客户|学生|学员)';
const fullHeading =
  /^(?:(?:full|display|real|your)?names?|(?:显示|真实|中文|您的|你的)?姓名|显示名称?|顯示名稱|名称|全名|中文名)$/;
const roleHeading = new RegExp(`^(?:${role}(?:s?(?:full)?name)?|${chineseRole}(?:姓名|名字|名称|名)?|用户姓名)$`);
const firstHeading = new RegExp(`^(?:${role}?(?:first(?:name)?|givenname|forename|fname)|名|名字)$`);
const middleHeading = /^(?:middlename|additionalname|中间名)$/;
const lastHeading = new RegExp(`^(?:${role}?(?:last(?:name)?|familyname|surname|lname)|姓|姓氏)$`);
const anyRoleHeading = /^(?!.*(?:经理|助理|主管|上级|配偶|子女|家长|紧急|推荐|审批)).+姓名$/;
const nicknameHeading = /^(?:nickname|username|昵称|用户名|称呼|英文名)$/;

const eastAsian = /^[\p{Script=Han}\p{Script=Hangul}\p{Script=Hiragana}\p{Script=Katakana}ー]+$/u;
const nameShape = /^\p{L}[\p{L}\p{M}\s.,'’·-]{0,60}$/u;
const organisation = /..(?:部|部门|组|公司|中心|团队)$/;

/** The columns that make up one name, given name first. */
export type NameSource = number[];

export interface FoundName {
  name: string;
  columns: number[];
}

function headedSources({ headings }: Section): NameSource[] {
  const whole = columnsHeaded(headings, fullHeading, roleHeading);
  const [first, middle, last] = [firstHeading, middleHeading, lastHeading].map(
    (heading) => columnsHeaded(headings, heading)[0],
  );
  // Beside "Surname" alone, "Name" is the given name.
  const parts = [first ?? (last === undefined ? undefined : whole.shift()), middle, last].filter(
    (column) => column !== undefined,
  );
  const byRole = whole.filter((column) => columnsHeaded(headings, roleHeading).includes(column));
  const sources = [
    ...whole.filter((column) => !byRole.includes(column)).map((column) => [column]),
    parts,
    ...[...byRole, ...columnsHeaded(headings, anyRoleHeading, outlookLabelHeading, nicknameHeading)].map((column) => [
      column,
    ]),
  ];
  return sources.filter((source) => source.length > 0);
}

/** With no heading to go by: the column that reads most like names, with its neighbour if each holds half a name. */
function guessedSources({ rows }: Section, taken: number[]): NameSource[] {
  const sample = rows.slice(0, rowsSampled);
  const valuesOf = (column: number): string[] => sample.map((row) => textIn(row, column)).filter(Boolean);
  const mostly = (column: number, test: (value: string) => boolean): boolean =>
    valuesOf(column).filter(test).length > valuesOf(column).length / 2;
  const isName = (value: string): boolean =>
    nameShape.test(value) && !organisation.test(value) && !isConsentWord(value);
  const candidates = columnsWith(sample, (cell) => isName(cell.trim())).filter(
    (column) => !taken.includes(column) && !mostly(column, (value) => !isName(value)),
  );
  // A team or a city repeats far more than a name does.
  const variety = new Map(candidates.map((column) => [column, new Set(valuesOf(column)).size]));
  const most = [...variety.values()].reduce((one, other) => Math.max(one, other), 0);
  const varied = candidates.filter((column) => (variety.get(column) ?? 0) > most / 2);
  const isChineseSurname = (value: string): boolean => value.length === 1 && eastAsian.test(value);
  const isOneWord = (value: string): boolean => !/\s/.test(value) && !eastAsian.test(value);
  const surname = candidates.find((column) => mostly(column, isChineseSurname));
  const given = candidates.find((column) => Math.abs(column - (surname ?? Number.NaN)) === 1);
  if (surname !== undefined && given !== undefined) return [[given, surname]];
  const [column] = varied;
  if (column === undefined) return [];
  const isSplit = varied.includes(column + 1) && mostly(column, isOneWord) && mostly(column + 1, isOneWord);
  return [isSplit ? [column, column + 1] : [column]];
}

/** Where names are, the best source first. A column of addresses may hold names too, as `Ana <ana@example.com>`. */
export function nameSources(section: Section, addresses: number[], optOuts: number[]): NameSource[] {
  const headed = headedSources(section).filter((source) => !source.some((column) => optOuts.includes(column)));
  return headed.length > 0 || section.headings.some(isAddressHeading)
    ? headed
    : guessedSources(section, [...addresses, ...optOuts]);
}

/** Address books put the address where they have no name, or after the name. An id or a phone number is none either. */
function partIn(row: Row, column: number): string {
  const text = textIn(row, column).slice(0, 400);
  const part = personIn(text)?.name ?? text.replace(/\([^\s()]+@[^\s()]+\)$/, '').trim();
  return /\p{L}/u.test(part) ? part : '';
}

/** From the first source that has one. A Chinese, Japanese or Korean name starts with the family name, and has no space. */
export function nameIn(row: Row, sources: NameSource[]): FoundName | undefined {
  for (const source of sources) {
    const columns = source.filter((column) => partIn(row, column));
    if (columns.length === 0) continue;
    const parts = columns.map((column) => partIn(row, column));
    const name = parts.every((part) => eastAsian.test(part)) ? parts.toReversed().join('') : parts.join(' ');
    return { name, columns };
  }
  return undefined;
}
