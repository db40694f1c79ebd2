import { commandsSubject } from '../../../../schemas/alert.js';
import { truncate } from '../../../../schemas/limits.js';
import type { LetterBacklog } from '../../../core/events/dead-letters.js';
import { readLetterBacklogs } from '../../../core/events/dead-letters.js';
import { jobsTable } from '../../../core/jobs/job-row.js';
import type { Check, Condition } from '../conditions.js';

function conditionOf({ job, count, topic, reason, storedAt }: LetterBacklog): Condition {
  const what =
    count === 1 ? `A message on ${topic} was not used` : `${count} messages were not used. The latest, on ${topic}`;
  const cause = `${what}: ${truncate(reason, 500)}. Fix the cause, then replay or delete the dead letters.`;
  return { job, cause, at: storedAt };
}

/** Events and commands that were refused, and that nobody has dealt with. A stopped job loses them too. */
export const checkDeadLetters: Check = async ({ store, topics }) => {
  const backlogs = await readLetterBacklogs(store);
  const jobs = await jobsTable.selectByKeys(
    store,
    backlogs.map(({ job }) => job),
  );
  const existing = new Set(jobs.filter(({ state }) => state !== 'deleted').map(({ job }) => job));
  const strays = backlogs.filter(({ job, topic }) => !existing.has(job) && topics.repliesTo(topic));
  const count = strays.reduce((total, backlog) => total + backlog.count, 0);
  const ofCommands = strays.slice(0, 1).map((latest) => ({ ...latest, job: commandsSubject, count }));
  return [...backlogs.filter(({ job }) => existing.has(job)), ...ofCommands].map(conditionOf);
};
