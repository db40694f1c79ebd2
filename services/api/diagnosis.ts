import { messageOf } from '../../schemas/errors.js';
import type { Finding } from '../../schemas/messages.js';
import { formatDuration } from '../../schemas/time.js';
import type { Access } from '../../schemas/token.js';
import { zoneRulesVersion } from '../../shared/base/schedule/zone-rules.js';
import { countUnreplayed } from '../../shared/core/events/dead-letters.js';
import { liveWorkers } from '../../shared/core/handlers/worker-registry.js';
import { JobPresenter } from '../../shared/core/jobs/job-presenter.js';
import { eachJob } from '../../shared/core/jobs/read-jobs.js';
import { newestTimeRules, timeRulesVersion } from '../../shared/core/jobs/time-rules.js';
import { countUnconfirmed } from '../../shared/core/runs/backlog.js';
import { overdueBy } from '../../shared/core/runs/fire.js';
import { alertFindings } from '../../shared/features/alerts/findings.js';
import { reachesNobody } from '../../shared/features/alerts/owner-warnings.js';
import { checkDependencies } from '../../shared/platform/runtime/dependencies.js';
import type { Runtime } from '../../shared/platform/runtime/runtime.js';

const maxJobFindings = 100;
const latenessAllowed = 10_000;

async function jobFindings({ store, settings }: Runtime, { prefixes }: Access): Promise<Finding[]> {
  const presenter = new JobPresenter(store, await store.now(), settings);
  const findings: Finding[] = [];
  const unowned: string[] = [];
  for await (const job of eachJob(store, { prefixes })) {
    if (job.state === 'stopped') continue;
    for (const message of await presenter.warnings(job)) {
      if (message === reachesNobody) unowned.push(job.job);
      else findings.push({ level: 'warn', subject: job.job, message });
    }
    if (findings.length < maxJobFindings) continue;
    findings.push({ level: 'warn', subject: 'jobs', message: `Those after ${job.job} were not looked at.` });
    break;
  }
  // One setting fixes them all, so they are one finding.
  const subject = unowned.length > 1 ? `${unowned[0]} (+${unowned.length - 1})` : unowned[0];
  if (subject) findings.push({ level: 'warn', subject, message: reachesNobody });
  return findings;
}

export async function diagnose(runtime: Runtime, access: Access): Promise<Finding[]> {
  const { store } = runtime;
  const findings: Finding[] = [];
  const find = (level: Finding['level'], subject: string, message: string): void => {
    findings.push({ level, subject, message });
  };
  for (const [name, fault] of Object.entries(await checkDependencies(runtime))) {
    if (fault !== 'ok') find('error', name, `The server cannot use it: ${fault}`);
  }
  if (runtime.schemaRegistry.isConfigured) {
    const fault = await runtime.schemaRegistry.ping().catch(messageOf);
    find(fault ? 'error' : 'ok', 'schema registry', fault || 'It answers');
  }
  const lateness = await overdueBy(store);
  if (lateness < latenessAllowed) find('ok', 'firing', 'Triggers fire on time');
  else find('error', 'firing', `Something has been due for ${formatDuration(lateness)}. Is a scheduler running?`);
  // A pull worker is listed once for each queue.
  const listed = await liveWorkers(store, access);
  const workers = new Set(listed.map((worker) => (worker.via === 'api' ? worker.name : worker))).size;
  find(workers > 0 ? 'ok' : 'warn', 'workers', `${workers} live`);
  const unconfirmed = await countUnconfirmed(store, access);
  if (unconfirmed > 0) find('warn', 'runs', `${unconfirmed} unconfirmed; see "belfry run list --state unconfirmed"`);
  const letters = await countUnreplayed(store, access);
  if (letters > 0) find('warn', 'dead letters', `${letters} not replayed; see "belfry dead-letter list"`);
  const newest = (await newestTimeRules(store))?.version ?? timeRulesVersion;
  if (newest <= timeRulesVersion) find('ok', 'zone rules', `Version ${zoneRulesVersion}`);
  else
    find(
      'warn',
      'zone rules',
      `Version ${zoneRulesVersion}, but another process has newer rules or calendars. Upgrade them all`,
    );

  const alerts = await alertFindings(runtime, access);
  const isNew = ({ subject, message }: Finding): boolean =>
    !alerts.some((alert) => alert.subject === subject && alert.message.includes(message));
  return [...findings, ...alerts, ...(await jobFindings(runtime, access)).filter(isNew)];
}
