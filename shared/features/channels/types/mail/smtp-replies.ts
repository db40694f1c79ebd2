import type { Fault } from '../../sending/driver.js';

/** nodemailer's error. */
export interface SmtpFailure {
  message: string;
  code?: string | undefined;
  command?: string | undefined;
  response?: string | undefined;
  responseCode?: number | undefined;
  /** Whether the mail itself was being sent, and not only its envelope. */
  hasLeft: boolean;
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

/** Limits of the reader's mailbox, which are worded much like those of the sender's account. */
const ofReader = anyOf(
  /\b[45]\.2\.[12]\b/,
  /mailbox (?:is )?full/,
  /(?:is|are) receiving/,
  /\brecipient has\b|\breceive rate|gr[ae]y.?list/,
);

/** Servers refuse a whole account with the codes that they use for one recipient or message, so the words decide. */
const ofAccount: { words: RegExp; kind: Fault['kind']; fix: string }[] = [
  {
    words: anyOf(/(?:concurrent|too many|simultaneous) (?:\w+ )?connections/, /\bHL:ICC\b/),
    kind: 'transient',
    fix: "lower the channel's connections",
  },
  {
    words: anyOf(
      /\b5\.4\.5\b/,
      /frequen(?:cy|t)|throttl|rate.?limit|too (?:fast|quickly)|too many (?:messages|e?-?mails)/,
      /\b(?:send\w*|sent|submission|relay|outbound|outgoing|daily|hourly)\b.{0,40}(?:quota|limit|\brate\b)/,
      /(?:quota|limit|max(?:imum)?)\b.{0,40}\b(?:per|an?|this) (?:minute|hour|day)\b/,
      /credits exceeded|sending (?:activity|paused)|Submission\w*Quota|Submission\.Exception:\w*Quota|\bmessages? quota/,
      // NetEase's codes for a sender's frequency and daily totals.
      /\b(?:MI:SFQ|MI:STC|RP:TRC|RP:QRC|HL:IFC)\b/,
      /频率|频繁|(?:发信|发送).{0,12}(?:上限|超限|限制|配额)/,
    ),
    kind: 'quota',
    fix: "the account may send no more for now; raise its quota, or lower the channel's rate",
  },
  {
    words: anyOf(
      /\brelay(?:ing)?\b.{0,30}(?:denied|prohibited|not (?:permitted|allowed))|(?:\bto|not|denies|no) relay(?:ing)?\b/,
      /(?:sender(?: address)?|client host|helo command) (?:\S+ )?(?:rejected|denied|blocked)|sender verif/,
      /send.?as|(?:un|not )authenticated|auth(?:entication)? (?:is )?required|is not verified|blocked using/,
      /requires auth|invalid credentials|allowed rcpthosts/,
      /\b5\.(?:1\.[78]|7\.(?:26|57|60))\b|\bDMARC\b/,
    ),
    kind: 'channel',
    fix: "the server takes no mail from this sender; check the channel's user, password, from and ehlo",
  },
];

function faultOfAccount(response: string): (typeof ofAccount)[number] | undefined {
  // A reader's address, or a link to a help page, may hold any of the words.
  const words = response.replace(/[^\s<>]+@[^\s<>]+|https?:\/\/\S+/g, '');
  // Microsoft 365 also has 5.2.2 for the sender's own mailbox.
  if (ofReader.test(words) && !words.includes('Submission')) return undefined;
  if (/\bsize\b|too (?:large|big)/i.test(words)) return undefined;
  return ofAccount.find((each) => each.words.test(words));
}

/** A failing server defers every recipient too, so a 4xx is the reader's only if it says so. */
function namesReader(response: string): boolean {
  return ofReader.test(response) || /^4\d\d[ -]4\.[12]\.|^450[ -](?!4\.)|recipient address rejected/i.test(response);
}

function faultWithoutReply({ code, message, hasLeft }: SmtpFailure): Fault {
  if (/certificate|wrong version number/i.test(message)) {
    const fix = 'use smtps:// on port 465 and smtp:// elsewhere, and name a private authority in NODE_EXTRA_CA_CERTS';
    return { kind: 'channel', cause: `TLS with the mail server failed (${message}); ${fix}` };
  }
  if (code === 'EAUTH') return { kind: 'channel', cause: `${message}; give the channel the password as its secret` };
  const why = code === 'EABORT' ? 'it did not finish in time' : message;
  return { kind: hasLeft ? 'unknown' : 'transient', cause: `The mail server gave no answer (${why})` };
}

export function faultOfSmtp(failure: SmtpFailure): Fault {
  const { code, command, response = '', responseCode } = failure;
  if (!responseCode) return faultWithoutReply(failure);
  const said = `The mail server answered "${response}"`;
  const known = faultOfAccount(response);
  if (known && (responseCode >= 500 || known.kind !== 'channel')) {
    return { kind: known.kind, cause: `${said}; ${known.fix}` };
  }
  const isOfRecipient = command === 'RCPT TO' && !known && responseCode !== 421 && responseCode !== 530;
  if (responseCode < 500) return { kind: isOfRecipient && namesReader(response) ? 'later' : 'transient', cause: said };
  if (isOfRecipient) return { kind: 'message', cause: `${said}; correct or remove that address` };
  // A server that is told the size refuses a large mail before it has seen it.
  if (command === 'DATA' || responseCode === 552)
    return { kind: 'message', cause: `${said}, and will not take this message` };
  const account = command === 'AUTH XOAUTH2' ? 'user and oauth2' : 'user, password and from';
  const fix =
    code === 'ETLS'
      ? 'it offers no TLS; add ?requireTLS=false to the url to send without TLS'
      : `check the channel's ${account}`;
  return { kind: 'channel', cause: `${said}; ${fix}` };
}
