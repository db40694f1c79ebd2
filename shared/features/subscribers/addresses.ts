import { refusal } from '../../../schemas/errors.js';
import { truncate } from '../../../schemas/limits.js';
import { type Mailbox, readMailbox } from '../../../schemas/recipients.js';
import { columnsHeaded, columnsWith, headingIs, type Row, rowsSampled, type Section, textIn } from './columns.js';

const mail = '(?:e?mails?|(?:电子|電子)?(?:邮箱|邮件|郵箱|郵件|信箱)|电邮|電郵)';
const suffix = '(?:address(?:es)?|value|id|地址|账号|帐号)?';
const mainHeading = new RegExp(`^(?:primary|main|preferred|主要?|常用)?${mail}1?${suffix}1?$`);
const ownHeading = new RegExp(
  `^(?:work|business|home|personal|contact|customer|user|member|subscriber|recipient|employee|your|工作|企业|公司|个人|联系人?|客户|用户|员工|收件人?|订阅者?)${mail}${suffix}$`,
);
const spareHeading = new RegExp(
  `^(?:(?:second(?:ary)?|alternat(?:iv)?e|additional|other|备用|次要|其他)${mail}${suffix}|${mail}(?:[2-9]${suffix}|${suffix}[2-9]))$`,
);

/** Outlook's `Ana Silva (ana@example.com)`. It follows the address that it is for. */
export const outlookLabelHeading = new RegExp(`^${mail}\\d?(?:displayname|显示名称?|顯示名稱)$`);
const exchangeAddress = /^\/o=/i;

/** Stricter than a sender's address: a subscriber at a domain with no dot is a typo. */
export function personIn(cell = ''): Mailbox | undefined {
  if (!/[@＠]/.test(cell)) return undefined;
  // Google Contacts joins the addresses that share a label, and Excel marks a cell as text with an apostrophe.
  const [first = ''] = cell.split(':::', 1);
  const person = readMailbox(
    first
      .replace(/\p{Cf}/gu, '')
      .trim()
      .replace(/^'/, ''),
  );
  return person && /@.+\./.test(person.address) ? person : undefined;
}

export function isAddressHeading(heading: string): boolean {
  return headingIs(mainHeading, heading) || headingIs(ownHeading, heading);
}

/** The columns whose headings say so, the main one first, or else the only column that has any address. */
export function addressColumns({ headings, rows }: Section): number[] {
  const filled = (column: number): boolean =>
    rows.some((row) => personIn(row.cells[column]) || exchangeAddress.test(textIn(row, column)));
  if (headings.some(isAddressHeading)) {
    const headed = columnsHeaded(headings, mainHeading, ownHeading, spareHeading);
    // Beside "Email address", a column "Mail" may hold a street or a tick.
    return headed.some(filled) ? headed.filter(filled) : headed;
  }
  const [column, other] = columnsWith(rows.slice(0, rowsSampled), personIn);
  if (column === undefined)
    throw refusal('invalid', '', 'No mail address was found; give a CSV or .xlsx file with a column headed "email"');
  if (other === undefined) return [column];
  throw refusal(
    'invalid',
    '',
    `Columns ${column + 1} and ${other + 1} both hold addresses; give the right one the heading "email"`,
  );
}

/** A row's first address, or why it has none. A mistyped one is reported, not replaced by the next. */
export function addressIn(row: Row, columns: number[], headings: string[]): (Mailbox & { column: number }) | string {
  let fault = 'it has no address';
  for (const column of columns) {
    const text = textIn(row, column);
    if (exchangeAddress.test(text)) {
      const label = headings.findIndex((heading, at) => at > column && headingIs(outlookLabelHeading, heading));
      const person = personIn(/([^\s()]+)\)?$/.exec(textIn(row, label).slice(-400))?.[1]);
      if (person) return { ...person, column: label };
      fault = 'it has only an Exchange address, which works inside Exchange alone; put the mail address in its place';
    } else if (text) {
      const person = personIn(text);
      return person ? { ...person, column } : `"${truncate(text, 80)}" is not a mail address`;
    }
  }
  return fault;
}
