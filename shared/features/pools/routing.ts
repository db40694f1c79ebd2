import { hash } from 'node:crypto';
import type { Routing } from '../../../schemas/pool.js';
import type { MemberRow } from './members.js';

export interface RouteRequest {
  routing: Routing;
  hashKey: string;
}

type Members = [MemberRow, ...MemberRow[]];
type Router = (members: Members, wanted: RouteRequest, busy: ReadonlyMap<string, number>) => MemberRow;

function best(members: Members, score: (member: MemberRow) => number): MemberRow {
  const scores = members.map(score);
  return members[scores.indexOf(Math.max(...scores))] ?? members[0];
}

/** Each member's turns are spread among the others', and do not come in a row. */
function inTurn(members: Members): MemberRow {
  for (const member of members) member.credit += member.weight;
  const chosen = best(members, ({ credit }) => credit);
  chosen.credit -= members.reduce((total, { weight }) => total + weight, 0);
  return chosen;
}

/** Each draws a lot from 0 to 1, and wins as often as its weight says. A lot does not depend on who else draws. */
function byLot(members: Members, draw: (member: MemberRow) => number): MemberRow {
  return best(members, (member) => Math.log(draw(member)) / member.weight);
}

/** Each may change the members' `credit`. */
export const routers: Record<Routing, Router> = {
  'round-robin': inTurn,
  'consistent-hash': (members, { hashKey }) =>
    byLot(members, ({ url }) => hash('sha256', `${url} ${hashKey}`, 'buffer').readUIntBE(0, 6) / 2 ** 48),
  'least-busy': (members, _request, busy) => {
    const loadOf = ({ url, weight }: MemberRow): number => (busy.get(url) ?? 0) / weight;
    const least = Math.min(...members.map(loadOf));
    return inTurn(members.filter((member) => loadOf(member) === least) as Members);
  },
  failover: ([first]) => first,
  random: (members) => byLot(members, Math.random),
};
