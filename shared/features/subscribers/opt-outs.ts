import { truncate } from '../../../schemas/limits.js';
import { headingIs, keyOf, labelOf, type Row, type Section, textIn } from './columns.js';

/**
 * How a column is read. A yes means "send" under `opt-in`, and "do not send" under `opt-out`. A `status` needs a word.
 * Any text under `reason` is an opt-out. A `remark` is any other column, where only a plain "unsubscribed" counts.
 */
export type ColumnKind = 'opt-in' | 'opt-out' | 'status' | 'reason' | 'remark';
export type Consent = 'in' | 'out' | 'unclear' | 'empty';

function oneOf(...alternatives: string[]): RegExp {
  return new RegExp(`^(?:${alternatives.join('|')})$`);
}

// All of these are matched against `keyOf` a heading or a cell.
const otherMedium = /sms|phone|mobile|call|fax|whatsapp|push|tracking|textmessag|短信|电话|手机/;
const mail = /mail|邮件/;
const notAnAnswer =
  /(?:url|link|token|hash|code|source|method|rate|链接|来源)$|^unsub.*(?:ip|id)$|campaign|softbounce|resubscri/;
const optOutHeading = new RegExp(
  [
    'unsub|opt(?:ed|s)?out|(?:donot|dont|never)(?:e?mail|contact|send)|^no(?:e?mails?|newsletter|marketing)$|notsubscribed',
    'bounce|suppress|blacklist|blocklist|complain|^clean(?:ed(?:at|on)?|(?:ed)?(?:time|date))$',
    '^(?:is|e?mail)?(?:disabled|blocked|inactive|deleted|removed|left|cancell?ed)(?:at|on|date)?$',
    '退订|退訂|取消订阅|取消訂閱|退信|黑名单|拒收|勿扰|拒绝接收|(?:不再?|禁止|停止)(?:接收|发送|订阅)|^(?:是否|已)?(?:停用|禁用|离职)$',
  ].join('|'),
);
const topic = '(?:e?mails?|newsletters?|marketing|digest|mailinglist|updates|notifications|gdpr|daily|weekly|monthly)';
const optInHeading = oneOf(
  `(?:is|has)?${topic}*(?:subscribed?|subscription|opt(?:ed)?in|consent(?:ed|given)?|permission)(?:to|for)?(?:receive)?${topic}*(?:status|state|flag)?`,
  `(?:accepts?|allows?|wants?|receives?|send|can|may|okto)(?:${topic}+|contact)`,
  `(?:is)?(?:active|enabled|e?mailable)|(?:is|${topic}+)subscriber|${topic}+(?:enabled|allowed)`,
  '(?:e?mail|daily|weekly|monthly)?(?:newsletter|marketing)|marketinge?mails?|emailnotifications',
  '(?:是否)?(?:已|同意|愿意|允许)?(?:邮件)?(?:订阅|訂閱|接收|接受)(?:营销)?(?:邮件|简报|日报|周报|推送)?(?:状态|狀態)?|是否(?:启用|有效|发送|同意|在职)|启用',
);
const statusHeading = oneOf(
  `(?:${topic}*|member|subscriber|contact|list|account|user|delivery)status|subscriber(?:state|type)`,
  '(?:邮件|邮箱|用户|账号|帐号|会员|员工|联系人|订阅者)?(?:状态|狀態)',
);
/** Such a heading may be about consent, but does not say whether a yes means "send". */
const nearConsent = /subscri|opt(?:ed)?in|consent|newsletter|marketing|mailing|digest|订阅|訂閱|接收/;
const paidOrConfirmed = /activesubscription|paid|premium|double|付费/;
const reasonHeading = /reason|原因|理由/;

const plainOptOut = oneOf(
  'unsub(?:scribed?)?|opt(?:ed)?out|(?:hard)?bounced|donot(?:e?mail|contact|send)',
  '(?:用户)?已?(?:退订|退訂|取消订阅|取消訂閱|退信|拒收)',
);
const outWord = oneOf(
  'cleaned|(?:hard)?bounce|complain(?:ed|t)|spam|junk|suppressed|blocked|blocklisted|blacklisted|undeliverable|invalid',
  'cancell?ed|inactive|disabled|archived|deleted|removed|left|revoked|declined|(?:not|non|never)subscribed',
  '未订阅|不订阅|不接收|不同意|拒绝|黑名单|无效|已?(?:取消|停用|禁用|删除|移除|清理|离职|注销|失效|拉黑|投诉)',
);
const inWord = oneOf(
  'subscribed?|active|enabled|confirmed|opt(?:ed)?in|granted|valid|verified|ok|regular|free|paid|comped|premium',
  '已?(?:订阅|訂閱|启用|确认|激活)|订阅中|未退订|接收|同意|正常|有效|活跃|在职',
);
const yes = /^(?:true|t|yes|y|on|1(?:\.0+)?|是|真|[✓✔√☑✅]\ufe0f?)$/u;
const no = /^(?:false|f|no|n|off|0(?:\.0+)?|否|不|假)$/;
const nothing = /^(?:|[-–—/]+|null|nil|none|nan|nat|n\/a|\\n|无|0000-00-00.*|0001-01-01.*)$/;
const date =
  /\d{1,4} ?[-/.年] ?\d{1,2} ?[-/.月] ?\d|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d\d|^\d{5,}(?:[.,]\d+)?$/;

// Mailchimp exports each state to a file of its own. No cell need say so: only these columns and the file's name do.
const mailchimpHeading = /^(unsub|clean)campaign(?:id|title)$/;
const mailchimpFile = /^(?:unsubscribed|cleaned|nonsubscribed)(?:members|segment|emailaudience)export/;

function isOfOtherMedium(heading: string): boolean {
  return otherMedium.test(keyOf(heading)) && !mail.test(keyOf(heading));
}

/** What a heading says of its column, if it is about consent to mail. */
export function kindOfHeading(heading: string): ColumnKind | undefined {
  const key = keyOf(heading);
  if (isOfOtherMedium(heading) || notAnAnswer.test(key)) return undefined;
  if (headingIs(optInHeading, heading)) return 'opt-in';
  if (headingIs(statusHeading, heading)) return 'status';
  if (optOutHeading.test(key)) return reasonHeading.test(key) ? 'reason' : 'opt-out';
  return undefined;
}

/** Address books keep several labels in one cell. */
function saysOptOut(cell: string): boolean {
  return (
    cell.length < 200 && cell.split(/:::|;|","/).some((label) => label.length < 30 && plainOptOut.test(keyOf(label)))
  );
}

export function consentOf(kind: ColumnKind, cell: string): Consent {
  const text = cell.slice(0, 100).normalize('NFKC').trim().toLowerCase().replace(/^'/, '');
  const word = keyOf(text);
  if (saysOptOut(cell.trim())) return 'out';
  if (kind === 'remark' || nothing.test(text)) return 'empty';
  if (kind === 'reason') return no.test(text) ? 'empty' : 'out';
  if (outWord.test(word)) return 'out';
  // "Active" or "confirmed" under "Opt-out" may be said of the opt-out.
  if (inWord.test(word)) return kind !== 'opt-out' || /subscribed|订阅|未退订|正常/.test(word) ? 'in' : 'unclear';
  // Systems differ on whether status 0 or 1 is the good one.
  if (kind === 'status') return 'unclear';
  const isYes = yes.test(text) || date.test(text);
  // A cross is a tick to some and a no to others, so it never subscribes.
  if (kind === 'opt-out') return isYes || text === 'x' ? 'out' : no.test(text) ? 'in' : 'unclear';
  return isYes ? 'in' : no.test(text) || /^[×✗✘❌]$/u.test(text) ? 'out' : 'unclear';
}

/** Such a word is nobody's name. */
export function isConsentWord(cell: string): boolean {
  return consentOf('opt-in', cell) !== 'unclear';
}

/** Whether the name of a sheet or a file says that all in it have left. */
export function namesOptOuts(source: string): boolean {
  const key = keyOf(source.replace(/\.\w+$/, '')).replace(/\d/g, '');
  const subject = key.replace(/(?:s|list|contact|user|member|email|addresse|export|名单|用户|列表)+$/, '');
  return mailchimpFile.test(key) || plainOptOut.test(key) || plainOptOut.test(subject);
}

export function describeUnclear(label: string, value: string): string {
  const what = value ? `"${truncate(value, 80)}"` : 'an empty cell';
  return `${what} under "${label}" does not say whether they want mail; write subscribed or unsubscribed`;
}

export interface OptOutColumns {
  columns: number[];
  /** Whether the row has opted out, or why that cannot be told. */
  read(row: Row): boolean | string;
}

/** For a column whose heading does not say, or that has none. */
function kindOfValues(heading: string, values: string[]): ColumnKind | undefined {
  const key = keyOf(heading);
  const isStatus = (value: string): boolean => /^(?:in|out)$/.test(consentOf('status', value));
  const isYesOrNo = (value: string): boolean => yes.test(value.toLowerCase()) || no.test(value.toLowerCase());
  // "State" is more often a part of a postal address, where OK is Oklahoma.
  if (key === 'state' && values.some((value) => keyOf(value) !== 'ok' && isStatus(value))) return 'status';
  if (values.length === 0) return undefined;
  if (values.some((value) => /^(?:subscribed|已订阅)$/i.test(value)) && values.every(isStatus)) return 'status';
  // With no heading, the other values of such a column are statuses too.
  if (values.some(saysOptOut)) return key ? 'remark' : 'status';
  // With no heading, a digit or a letter may be anything.
  if (!key)
    return values.every((value) => isStatus(value) || (value.length > 1 && isYesOrNo(value))) ? 'status' : undefined;
  if (!nearConsent.test(key) || paidOrConfirmed.test(key) || notAnAnswer.test(key)) return undefined;
  if (values.every(isYesOrNo)) return key === 'subscriber' ? 'opt-in' : 'status';
  return values.every(isStatus) ? 'status' : undefined;
}

function kindsOf({ headings, rows }: Section): Map<number, ColumnKind> {
  const kinds = new Map<number, ColumnKind>();
  // Row by row, since a few rows may be far wider than the rest.
  const values = headings.map((): string[] => []);
  for (const row of rows) {
    row.cells.forEach((cell, column) => {
      const text = cell && textIn(row, column);
      if (!text) return;
      values[column] ??= [];
      values[column].push(text);
    });
  }
  values.forEach((filled, column) => {
    const heading = headings[column] ?? '';
    const kind = isOfOtherMedium(heading) ? undefined : (kindOfHeading(heading) ?? kindOfValues(heading, filled));
    if (kind) kinds.set(column, kind);
  });
  return kinds;
}

export function optOutColumns(section: Section): OptOutColumns {
  const { headings, rows } = section;
  const columns = [...kindsOf(section)].map(([column, kind]) => ({
    column,
    kind,
    // Where others say yes, an empty cell may be a box that was not ticked.
    needsAnswer: kind !== 'opt-out' && rows.some((row) => consentOf(kind, textIn(row, column)) === 'in'),
  }));
  const markers = headings.flatMap((heading, column) => (mailchimpHeading.test(keyOf(heading)) ? column : []));
  // A file with both sets of columns, or with people who are said to be subscribed, was merged from several exports.
  const sets = new Set(markers.map((column) => mailchimpHeading.exec(keyOf(headings[column] ?? ''))?.[1]));
  const haveAllLeft = sets.size === 1 && !columns.some(({ kind, needsAnswer }) => kind === 'status' && needsAnswer);
  return {
    columns: [...columns.map(({ column }) => column), ...(haveAllLeft ? markers : [])],
    read: (row) => {
      let doubt: string | undefined;
      for (const { column, kind, needsAnswer } of columns) {
        const consent = consentOf(kind, textIn(row, column));
        if (consent === 'out') return true;
        if (consent === 'unclear' || (consent === 'empty' && needsAnswer))
          doubt ??= `${describeUnclear(labelOf(headings, column), textIn(row, column))}, or delete the column`;
      }
      return haveAllLeft || (doubt ?? false);
    },
  };
}
