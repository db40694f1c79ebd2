/** Remembers up to `limit` answers of a pure function, and starts again when it has that many. */
export function memoize<Key, Value extends object>(limit: number, compute: (key: Key) => Value): (key: Key) => Value {
  const answers = new Map<Key, Value>();
  return (key: Key): Value => {
    const known = answers.get(key);
    if (known) return known;
    const answer = compute(key);
    if (answers.size >= limit) answers.clear();
    answers.set(key, answer);
    return answer;
  };
}
