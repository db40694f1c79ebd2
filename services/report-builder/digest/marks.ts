import { createHash } from 'node:crypto';
import type { FeedItem } from '../feeds/item.js';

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
  const { host, pathname, searchParams, hash } = new URL(withoutTracking(link));
  searchParams.sort();
  return `${host.replace(/^www\./, '')}${pathname.replace(/\/+$/, '')}?${searchParams}${hash}`;
}

/** Two items that share a mark are one story. */
export function marksOf({ title, link }: Pick<FeedItem, 'title' | 'link'>): string[] {
  const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
  return [normalTitle(title), normalLink(link)].filter(Boolean).map(sha256);
}
