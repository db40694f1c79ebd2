import { poolOf } from '../../../schemas/job.js';
import { candidatesAmong, readMembers, serves } from '../../features/pools/members.js';
import { settingsOf } from '../jobs/job-row.js';
import { type RunRow, runsTable } from './run-row.js';
import type { UnitOfWork } from './unit-of-work.js';

function isNarrow(unit: UnitOfWork, run: RunRow): boolean {
  const job = unit.jobs.of(run);
  return settingsOf(job).shards === 'broadcast' && run.shards === 1 && run.attempt === 0 && job.state === 'active';
}

/**
 * Gives each broadcast among these due runs a shard for every live member, and answers the runs with the new shards.
 * Not at its birth, since a timer may be set days before the pool that it meets.
 */
export async function widenBroadcasts(unit: UnitOfWork, runs: RunRow[]): Promise<RunRow[]> {
  const narrow = runs.filter((run) => isNarrow(unit, run));
  if (narrow.length === 0) return runs;
  const { transaction, now } = unit;
  await unit.runs.save();
  const stored = await runsTable.selectByKeys(
    transaction,
    narrow.map(({ id }) => id),
    { payloads: true },
  );
  const payloads = new Map(
    stored.map(({ id, input, inputFault, traceparent }) => [id, { input, inputFault, traceparent }]),
  );
  const pools = await readMembers(
    transaction,
    narrow.flatMap((run) => poolOf(settingsOf(unit.jobs.of(run))) ?? []),
  );
  const added: RunRow[] = [];
  for (const run of narrow) {
    const settings = settingsOf(unit.jobs.of(run));
    const members = (pools.get(poolOf(settings) ?? '') ?? []).filter((member) => serves(member, settings.handler));
    const candidates = candidatesAmong(members, settings.handler, now);
    // All are silent after an outage of Belfry's own. Each shard then waits for its member's next heartbeat.
    const [first, ...others] = candidates.length > 0 ? candidates : members;
    unit.makeRoom(others.length);
    Object.assign(run, { shards: others.length + 1, pinnedTo: first?.url ?? null });
    const shards = others.map(({ url }, index) => ({
      ...run,
      ...payloads.get(run.id),
      id: 0,
      shard: index + 1,
      pinnedTo: url,
    }));
    unit.runs.addGroup(run, [run, ...shards]);
    added.push(...shards);
  }
  return runs.concat(added);
}
