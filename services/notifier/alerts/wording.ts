import { channelOfJob, isDeliveryJob, type Line, type Message, type Span } from '../../../schemas/delivery.js';
import { truncate } from '../../../schemas/limits.js';
import { formatDuration, toIso } from '../../../schemas/time.js';
import type { Incident, TroubleKind } from '../../../shared/incidents/incident.js';
import { asTitle, oneLine, safeLink } from '../../../shared/templates/markup.js';

export interface Notice {
  occasion: 'alert' | 'escalation' | 'reminder' | 'recovery';
  incident: Incident;
  /** The names that the job and its owner were given. */
  jobName: string | undefined;
  ownerName: string | undefined;
}

const mostListed = 20;

const ofJob: Record<TroubleKind, string> = {
  failed: 'failed',
  unconfirmed: 'has a run of unknown outcome',
  missed: 'missed its time',
  late: 'has been queued too long',
  suspended: 'is suspended',
};
const ofDelivery: Partial<typeof ofJob> = { unconfirmed: 'may not have arrived', late: 'is held up' };

function subjectOf({ job, sender }: Incident): string {
  if (!isDeliveryJob(job)) return job;
  return `Delivery to ${channelOfJob(job)}${sender ? ` for ${sender}` : ''}`;
}

function headlineOf({ occasion, incident }: Notice): string {
  const { job, kind, failures } = incident;
  if (occasion === 'recovery') return `${subjectOf(incident)} has recovered`;
  if (occasion === 'escalation' && failures > 1) return `${subjectOf(incident)} has failed ${failures} times in a row`;
  const trouble = (isDeliveryJob(job) && ofDelivery[kind]) || ofJob[kind];
  return `${occasion === 'reminder' ? 'Still: ' : ''}${subjectOf(incident)} ${trouble}`;
}

function adviceOf({ job, kind, runId }: Incident): string | undefined {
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
  const { occasion, incident, jobName, ownerName } = notice;
  const { cause, troubles, openedAt, recoveredAt, recoveredBy, runId } = incident;
  const isOver = occasion === 'recovery';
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
  const recovered = notices.filter(({ occasion }) => occasion === 'recovery');
  const troubled = notices.filter(({ occasion }) => occasion !== 'recovery');
  const jobs = ({ length }: Notice[], one: string, many: string): string[] =>
    length > 0 ? [length > 1 ? `${length} jobs ${many}` : `1 job ${one}`] : [];
  const lines = [...troubled, ...recovered].slice(0, mostListed).flatMap((notice): Line[] => {
    const { cause, runId, recoveredBy } = notice.incident;
    const isOver = notice.occasion === 'recovery';
    const detail = isOver ? [] : [{ text: `${truncate(oneLine(cause), 160)} ` }];
    return [
      { spans: [{ text: headlineOf(notice), bold: true }], startsItem: true },
      { spans: [...detail, ...runSpan(isOver ? recoveredBy : runId, publicUrl)] },
    ];
  });
  const more = `…and ${notices.length - mostListed} more; "belfry doctor" shows those in trouble.`;
  return {
    title: [
      ...jobs(troubled, 'is in trouble', 'are in trouble'),
      ...jobs(recovered, 'has recovered', 'have recovered'),
    ].join(', '),
    lines: notices.length > mostListed ? [...lines, { spans: [{ text: more }], startsItem: true }] : lines,
  };
}
