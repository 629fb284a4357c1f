// A join key is a scope and the values of some fields. Keys are interned in a trie, one level for each part:
// joining the parts into a string, and hashing that for every link, cost more than the rest of adding an event.
import { type Fields, fieldText } from '../events/index.ts';
import type { Group } from './join.ts';

const MAX_CHAIN_LENGTH = 6;

export class JoinKey {
  readonly part: string;
  /** The key without its last part. */
  readonly shorter: JoinKey | undefined;
  /** The groups of all links under this key, as a chain. They are few. */
  groups: Group | undefined;
  /** Of its stored state: `missed` from its first use until it is asked for. */
  stored: 'unused' | 'missed' | 'asked' = 'unused';
  /** Most keys have few longer ones. Those are a chain, until there are enough to pay for a map. */
  #longer: Map<string, JoinKey> | JoinKey | undefined;
  readonly #next: JoinKey | undefined;

  constructor(part: string, shorter?: JoinKey, next?: JoinKey) {
    this.part = part;
    this.shorter = shorter;
    this.#next = next;
  }

  get parts(): string[] {
    const parts = this.shorter?.parts ?? [];
    parts.push(this.part);
    return parts;
  }

  existing(part: string): JoinKey | undefined {
    let key = this.#longer;
    if (key instanceof Map) return key.get(part);
    while (key && key.part !== part) key = key.#next;
    return key;
  }

  extended(part: string): JoinKey {
    const longer = this.#longer;
    if (longer instanceof Map) return longer.get(part) ?? longer.set(part, new JoinKey(part, this)).get(part)!;
    let count = 0;
    for (let key = longer; key; key = key.#next, count++) if (key.part === part) return key;
    if (count < MAX_CHAIN_LENGTH) return (this.#longer = new JoinKey(part, this, longer));

    const all = (this.#longer = new Map<string, JoinKey>());
    for (let key = longer; key; key = key.#next) all.set(key.part, key);
    return this.extended(part);
  }
}

/** All keys of one engine. In its methods, no scope means that the events under the key are global. */
export class Keys {
  readonly scoped = new JoinKey('s');
  readonly global = new JoinKey('g');
  /** Under it is a key for each source's `process.*` events. */
  readonly sources = new JoinKey('p');
  /** For an engine with a sealed past: the keys that it has used, and whose stored state it has yet to ask for. */
  readonly missed: JoinKey[] | undefined;
  /** How often such a key has been used. Whatever is worked out while this stays the same is right. */
  blindUses = 0;

  constructor(hasPast: boolean) {
    this.missed = hasPast ? [] : undefined;
  }

  /** The key of a scope and some fields, or undefined if a field is absent. */
  intern(scope: string | undefined, data: Fields, fields: readonly string[]): JoinKey | undefined {
    const key = this.peek(scope, data, fields);
    return key && this.use(key);
  }

  /** The same, without counting as a use. */
  peek(scope: string | undefined, data: Fields, fields: readonly string[]): JoinKey | undefined {
    let key = scope === undefined ? this.global : this.scoped.extended(scope);
    for (let index = 0; index < fields.length; index++) {
      const value = fieldText(data, fields[index]!);
      if (value === undefined) return undefined;
      key = key.extended(value);
    }
    return key;
  }

  /** The same if anything can be under it. Without a past, it adds nothing. */
  find(scope: string | undefined, data: Fields, fields: readonly string[]): JoinKey | undefined {
    if (this.missed) return this.intern(scope, data, fields);
    let key = scope === undefined ? this.global : this.scoped.existing(scope);
    for (let index = 0; key && index < fields.length; index++) {
      const value = fieldText(data, fields[index]!);
      key = value === undefined ? undefined : key.existing(value);
    }
    return key;
  }

  fromParts([root, ...rest]: readonly string[]): JoinKey {
    const first = [this.scoped, this.global, this.sources].find(({ part }) => part === root)!;
    return rest.reduce((key, part) => key.extended(part), first);
  }

  use(key: JoinKey): JoinKey {
    if (!this.missed || key.stored === 'asked') return key;
    if (key.stored === 'unused') this.missed.push(key);
    key.stored = 'missed';
    this.blindUses++;
    return key;
  }
}

export function getOrCreate<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}
