import { hash } from 'node:crypto';

// Letters, digits and marks of every script, and the few signs that tell names apart: C++, C#, 1.21.
const telling = /[\p{L}\p{N}\p{M}]|(?<=\p{Script=Latin}\+?)(?:\+|#)(?!\p{Script=Latin})|(?<=\d)\.(?=\d)/gu;
const emojiSelectors = /\p{Variation_Selector}|\u20E3/gu;

const trackingParameter =
  /^(?:utm_\w*|mc_[ce]id|_hs\w+|wt_mc|[fgdy]b?clid|msclkid|twclid|igshid|spm(?:_id_from)?|scm|ref(?:_src|_url)?|share_\w+|vd_source|cmpid|ncid|sc_channel)$/i;
// Other fragments may be all that tells two entries of one page apart.
const trackingFragment = /^#(?:reply\d*|comments?|more|rd|utm_.*|ref=.*|atom-.*|xtor=.*)$/i;

export function normalTitle(title: string): string {
  return (title.normalize('NFKC').toLowerCase().replace(emojiSelectors, '').match(telling) ?? []).join('');
}

/** The link as a reader should get it. Other parameters keep their spelling, since a server may depend on it. */
export function withoutTracking(link: string): string {
  const url = new URL(link);
  const kept = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair && !trackingParameter.test(pair.split('=')[0] ?? ''));
  url.search = kept.join('&');
  if (trackingFragment.test(url.hash)) url.hash = '';
  return url.href;
}

export function normalLink(link: string): string {
  const { host, pathname, searchParams, hash: fragment } = new URL(withoutTracking(link));
  searchParams.sort();
  return `${host.replace(/^www\./, '')}${pathname.replace(/\/+$/, '')}?${searchParams}${fragment}`;
}

// What any project or newsletter may call a post.
const stockWords: Set<string> = new Set(
  `a an and are for from in is of on our s the this to what with now out new latest today week month daily weekly monthly
  nightly release released releases version update updated updates news newsletter notes changelog digest roundup report
  status summary announcement announcing available security bug bugs fix fixes bugfix patch hotfix maintenance scheduled
  minor major stable candidate alpha beta rc build package issue episode edition part links open thread initial commit
  monday tuesday wednesday thursday friday saturday sunday january february march april may june july august september
  october november december`.split(/\s+/),
);
const stockChinese =
  /[每今本][日周月]|[日周月早晚]报|[周月]刊|版本|更新|发布|公告|通知|日志|说明|正式|安全|系统|维护|新闻|[新版第期年月日]/g;
// Two characters of a script without spaces count as a word.
const word =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,2}|(?:(?!\p{sc=Han})[\p{L}\p{N}\p{M}])+(?:\.\d+)*/gu;

/** Whether two posts with this title are likely one story. "Kafka 4.0" says enough; "v2.0.0" and "Daily update" do not. */
export function saysEnough(title: string): boolean {
  const text = title.normalize('NFKC').toLowerCase();
  const ownWords = text.replace(stockChinese, ' ').match(word) ?? [];
  const namesSomething = ownWords.some((each) => !stockWords.has(each) && !/^(?:v|rc|alpha|beta)?\d/.test(each));
  return namesSomething && ((text.match(word) ?? []).length >= 3 || /\d\.\d/.test(text));
}

export const hashLength = 16;

/** The start of the text's SHA-256, or empty for none. */
export function shortHash(text: string | undefined): string {
  return text ? hash('sha256', text).slice(0, hashLength) : '';
}
