import type { ConditionKind } from '../../../schemas/alert.js';
import { commandsSubject, isCondition } from '../../../schemas/alert.js';
import { channelOfJob, isDeliveryJob, type Line, type Message, type Span } from '../../../schemas/delivery.js';
import { truncate } from '../../../schemas/limits.js';
import { formatDuration, toIso } from '../../../schemas/time.js';
import { asTitle, oneLine, safeLink } from '../../base/templates/markup.js';
import type { Incident } from './incident.js';
import { headlines } from './open-incidents.js';

export interface Notice {
  purpose: 'alert' | 'escalation' | 'reminder' | 'recovery';
  incident: Incident;
  /** The names that the job and its owner were given. */
  jobName: string | undefined;
  ownerName: string | undefined;
}

const mostListed = 20;

const ofDelivery: Partial<typeof headlines> = { unconfirmed: 'may not have arrived', late: 'is held up' };
/** A job may have other problems still, so the end of a condition says which is over. */
const endings: Record<ConditionKind, string> = {
  'dead-letters': 'no dead letter is left',
  filter: 'its filter was changed, or has found the field',
  stuck: 'it is no longer stuck',
  blocked: 'its parents can start it',
  unread: 'its topics are being read',
  calendar: 'its calendar is complete',
  destination: 'its destinations can be served. Run the job today to send them the edition that they missed',
  breaker: 'its breaker has closed',
};

function subjectOf({ job, sender }: Incident): string {
  if (!isDeliveryJob(job)) return job;
  return `Delivery to ${channelOfJob(job)}${sender ? ` for ${sender}` : ''}`;
}

function headlineOf({ purpose, incident }: Notice): string {
  const { job, kind, failures } = incident;
  if (purpose === 'recovery')
    return `${subjectOf(incident)} has recovered${isCondition(kind) ? `: ${endings[kind]}` : ''}`;
  if (purpose === 'escalation' && failures > 1) return `${subjectOf(incident)} has failed ${failures} times in a row`;
  const problem = (isDeliveryJob(job) && ofDelivery[kind]) || headlines[kind];
  return `${purpose === 'reminder' ? 'Still: ' : ''}${subjectOf(incident)} ${problem}`;
}

function adviceOf({ job, kind, runId }: Incident): string | undefined {
  if (job === commandsSubject) return kind === 'dead-letters' ? 'belfry dead-letter list' : 'belfry doctor';
  if (kind === 'dead-letters') return `belfry dead-letter list --job ${job}`;
  if (kind === 'suspended') return `belfry job start ${job}`;
  if (kind === 'unconfirmed') return `belfry run resolve ${runId} succeeded, or belfry run retry ${runId}`;
  return kind === 'failed' ? `belfry run list --job ${job} --state failed` : `belfry job why ${job}`;
}

function runSpan(id: number | null, publicUrl: string | undefined): Span[] {
  if (id === null) return [];
  const link = publicUrl && safeLink(`${publicUrl}/runs/${id}`);
  return [link ? { text: `run ${id}`, link } : { text: `belfry run show ${id}` }];
}

function fact(label: string, value: string | Span[] | false | undefined): Line[] {
  const spans = typeof value === 'string' ? [{ text: oneLine(value) }] : value || [];
  return spans.length > 0 ? [{ spans: [{ text: label, bold: true }, { text: ': ' }, ...spans] }] : [];
}

/** One incident, with its cause, its run and what to do. */
export function noticeMessage(notice: Notice, publicUrl: string | undefined): Message {
  const { purpose, incident, jobName, ownerName } = notice;
  const { cause, troubles, openedAt, recoveredAt, recoveredBy, runId } = incident;
  const isOver = purpose === 'recovery';
  const lasted = formatDuration(Math.round(((recoveredAt ?? openedAt) - openedAt) / 1000) * 1000);
  const [first, ...rest] = [
    ...fact(isOver ? 'Last cause' : 'Cause', truncate(cause, 1000)),
    ...fact('Since', `${toIso(openedAt).replace(/T(.{8}).*/, ' $1')} UTC${troubles > 1 ? `, ${troubles} times` : ''}`),
    ...fact('Lasted', isOver && lasted),
    ...fact('Job', jobName),
    ...fact('Owner', ownerName),
    ...fact('Run', runSpan(isOver ? recoveredBy : runId, publicUrl)),
    ...fact('Next', !isOver && adviceOf(incident)),
  ];
  return { title: asTitle(headlineOf(notice)), lines: first ? [{ ...first, startsItem: true }, ...rest] : [] };
}

export function summaryMessage(notices: Notice[], publicUrl: string | undefined): Message {
  const recovered = notices.filter(({ purpose }) => purpose === 'recovery');
  const affected = notices.filter(({ purpose }) => purpose !== 'recovery');
  const jobs = ({ length }: Notice[], one: string, many: string): string[] =>
    length > 0 ? [length > 1 ? `${length} jobs ${many}` : `1 job ${one}`] : [];
  const lines = [...affected, ...recovered].slice(0, mostListed).flatMap((notice): Line[] => {
    const { cause, runId, recoveredBy } = notice.incident;
    const isOver = notice.purpose === 'recovery';
    const detail = isOver ? [] : [{ text: `${truncate(oneLine(cause), 160)} ` }];
    return [
      { spans: [{ text: headlineOf(notice), bold: true }], startsItem: true },
      { spans: [...detail, ...runSpan(isOver ? recoveredBy : runId, publicUrl)] },
    ];
  });
  const more = `…and ${notices.length - mostListed} more; "belfry doctor" shows those in trouble.`;
  return {
    title: [
      ...jobs(affected, 'is in trouble', 'are in trouble'),
      ...jobs(recovered, 'has recovered', 'have recovered'),
    ].join(', '),
    lines: notices.length > mostListed ? [...lines, { spans: [{ text: more }], startsItem: true }] : lines,
  };
}
