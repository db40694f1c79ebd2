import { Refusal, refusal } from '../../schemas/errors.js';
import { dateOfDay, dayOf } from './days.js';
import { offsetsOf } from './offsets.js';

// What `Intl` accepts, and the name that it answers with, differ between Node versions. So the shape and the spelling
// of a name are settled here, and `Intl` is asked only whether the zone exists.
const areaAndPlace: RegExp =
  /^(africa|america|antarctica|arctic|asia|atlantic|australia|europe|indian|pacific|etc|us|brazil|canada|chile|mexico)(\/[\w+-]{1,32}){1,2}$/;

const oneWordZones: Map<string, string> = byLowerCase(
  'UTC GMT PRC ROC ROK GB NZ EST5EDT CST6CDT MST7MDT PST8PDT Cuba Egypt Eire Hongkong Iceland Iran Israel Jamaica ' +
    'Japan Libya Poland Portugal Singapore Turkey',
);

const oddlyCasedWords: Map<string, string> = byLowerCase(
  'au es of ACT GMT IN LHI NSW UCT US UTC BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo',
);

const likelyMeanings: Map<string, string> = new Map([
  ['beijing', 'Asia/Shanghai'],
  ['peking', 'Asia/Shanghai'],
  ['shenzhen', 'Asia/Shanghai'],
  ['guangzhou', 'Asia/Shanghai'],
  ['china', 'Asia/Shanghai'],
  ['delhi', 'Asia/Kolkata'],
  ['new_delhi', 'Asia/Kolkata'],
  ['mumbai', 'Asia/Kolkata'],
  ['kolkata', 'Asia/Kolkata'],
  ['san_francisco', 'America/Los_Angeles'],
  ['z', 'UTC'],
  ['cst', 'Asia/Shanghai or America/Chicago'],
  ['ist', 'Asia/Kolkata, Asia/Jerusalem or Europe/Dublin'],
  ['bst', 'Europe/London or Asia/Dhaka'],
  ['est', 'America/New_York'],
  ['pst', 'America/Los_Angeles'],
  ['cet', 'Europe/Berlin'],
  ['jst', 'Asia/Tokyo'],
]);

/** The IANA spelling of `name`. An alias is kept, never swapped for another name of the same zone. */
export function canonicalZone(name: string): string {
  const typed = name.trim();
  const lower = typed.toLowerCase();
  const spelled = areaAndPlace.test(lower) ? lower.replace(/[a-z]+/g, spellWord) : oneWordZones.get(lower);
  if (spelled && exists(spelled)) return spelled;
  throw refusal('invalid', 'timezone', explainUnknown(typed.slice(0, 64)));
}

/** The date, as YYYY-MM-DD, that `zone` has at `instant`. */
export function localDate(instant: number, zone: string): string {
  return dateOfDay(dayOf(instant + offsetsOf(zone).at(instant)));
}

function byLowerCase(words: string): Map<string, string> {
  return new Map(words.split(' ').map((word) => [word.toLowerCase(), word]));
}

function spellWord(word: string): string {
  return oddlyCasedWords.get(word) ?? word.charAt(0).toUpperCase() + word.slice(1);
}

function exists(zone: string): boolean {
  try {
    offsetsOf(zone);
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

function explainUnknown(typed: string): string {
  if (/^(utc|gmt)?[+-]\d/i.test(typed)) {
    return `"${typed}" is an offset, not a time zone; use an IANA name such as Asia/Shanghai`;
  }
  const place = typed.toLowerCase().replace(/^.*\//, '').replaceAll(' ', '_');
  const meant =
    likelyMeanings.get(place) ??
    Intl.supportedValuesOf('timeZone').find((zone) => zone.toLowerCase().endsWith(`/${place}`));
  const problem = /^[a-z]{2}[sd]?t$/i.test(typed) ? 'an ambiguous abbreviation' : 'not a known time zone';
  return `"${typed}" is ${problem}; ${meant ? `did you mean ${meant}?` : 'use an IANA name such as Europe/Berlin'}`;
}
