import { DAY } from '../../../base/schedule/days.js';
import { offsetsOf } from '../../../base/schedule/offsets.js';

const HOUR = 3_600_000;

/** Hours east of UTC. Of several meanings, the first holds unless the source's own zone has another. */
const abbreviations: Map<string, number[]> = new Map(
  Object.entries({
    z: [0],
    ut: [0],
    utc: [0],
    gmt: [0],
    est: [-5],
    edt: [-4],
    cst: [-6, 8],
    cdt: [-5],
    mst: [-7],
    mdt: [-6],
    pst: [-8, 8],
    pdt: [-7],
    akst: [-9],
    akdt: [-8],
    hst: [-10],
    brt: [-3],
    wet: [0],
    west: [1],
    bst: [1, 6],
    cet: [1],
    cest: [2],
    eet: [2],
    eest: [3],
    msk: [3],
    ist: [5.5, 2, 1],
    hkt: [8],
    sgt: [8],
    jst: [9],
    kst: [9],
    awst: [8],
    aest: [10],
    aedt: [11],
    nzst: [12],
    nzdt: [13],
  }),
);

// A number outranks a name beside it, as in `GMT+8` and Go's `+0800 CST`.
const numericOffset: RegExp = /^(?:gmt|utc|z)? ?([+-])(\d{1,2}):?([0-5]\d)?(?: [a-z]{1,5})?$/;

/** A time that the clocks show twice is the earlier one; one that they skip is read with the offset before. */
function offsetIn(timezone: string, wallTime: number): number {
  const offsets = offsetsOf(timezone);
  const before = offsets.at(wallTime - DAY);
  const after = offsets.at(wallTime + DAY);
  return [before, after].find((offset) => offsets.at(wallTime - offset) === offset) ?? before;
}

/** The offset that a date's own zone, in lower case, stands for. If it has none, that of `timezone`. */
export function offsetOf(written: string, wallTime: number, timezone: string): number | undefined {
  if (!written) return offsetIn(timezone, wallTime);
  const [, sign, hours, minutes = 0] = numericOffset.exec(written) ?? [];
  if (sign)
    return Number(hours) > 14 ? undefined : Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  const meanings = abbreviations.get(written)?.map((each) => each * HOUR) ?? [];
  if (meanings.length < 2) return meanings[0];
  const own = offsetIn(timezone, wallTime);
  return meanings.includes(own) ? own : meanings[0];
}
