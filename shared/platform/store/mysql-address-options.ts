import { StoreError } from './store.js';

const flags = { true: true, 1: true, yes: true, on: true, false: false, 0: false, no: false, off: false };

/** `ssl-mode`, `sslMode` and `SSL_MODE` are one word. */
function normalize(word: string): string {
  return word.toLowerCase().replace(/[-_]/g, '');
}

export function addressError(fault: string): StoreError {
  return new StoreError(`The MySQL address ${fault}`, 'setup');
}

/** The options after the `?` of an address. Each is taken once, so that those left over are the unknown ones. */
export class AddressOptions {
  private left: { name: string; value: string; followsPassword: boolean }[];

  constructor(query: URLSearchParams) {
    const passwordAt = [...query.keys()].map(normalize).indexOf('password');
    this.left = [...query].map(([name, value], index) => ({
      name,
      value,
      followsPassword: passwordAt >= 0 && index > passwordAt,
    }));
  }

  /** The value of the option that goes by any of these names. */
  take(...names: string[]): string | undefined {
    const wanted = names.map(normalize);
    const found = this.left.filter(({ name }) => wanted.includes(normalize(name)));
    this.left = this.left.filter((option) => !found.includes(option));
    if (new Set(found.map(({ value }) => value)).size > 1) throw addressError(`gives ${names[0]} two values. Keep one`);
    return found[0]?.value;
  }

  takeChoice<Value>(choices: Record<string, Value>, ...names: string[]): Value | undefined {
    const value = this.take(...names);
    if (value === undefined) return undefined;
    const chosen = Object.entries(choices).find(([word]) => normalize(word) === normalize(value));
    if (!chosen) throw addressError(`has an unknown value for ${names[0]}. Use ${Object.keys(choices).join(', ')}`);
    return chosen[1];
  }

  takeFlag(...names: string[]): boolean | undefined {
    return this.takeChoice(flags, ...names);
  }

  refuseAllBut(names: string[]): void {
    const allowed = new Set(names.map(normalize));
    for (const { name, value, followsPassword } of this.left) {
      if (allowed.has(normalize(name))) {
        if (value.includes('='))
          throw addressError(`has another option in the value of ${name}. Put & between options`);
      } else {
        // It may be the rest of the password.
        if (followsPassword) throw addressError('has an unknown option after password. In a password, write & as %26');
        throw addressError(`has the unknown option ${JSON.stringify(name)}. See docs/operations/mysql.md`);
      }
    }
  }
}
