import type { KeyState } from '../engine/index.ts';

/** What an entry takes beside its text. */
const BYTES_PER_ENTRY = 150;
/** Most keys are of objects that have ended, and are seldom used again. With more room they would push out the live ones. */
const SHARE_OF_ENDED = 0.2;

/** The states of the keys that were last used or sealed, as they stand at `sealedUs`. It only saves reading them. */
export class KeyCache {
  sealedUs: number;
  readonly #live = new Shelf();
  readonly #ended = new Shelf();

  constructor(sealedUs: number) {
    this.sealedUs = sealedUs;
  }

  get(key: string): KeyState | undefined {
    const value = this.#live.values.get(key) ?? this.#ended.values.get(key);
    return value === undefined ? undefined : { key, value };
  }

  set({ key, value, hasEnded }: KeyState & { readonly hasEnded?: boolean }): void {
    this.#live.delete(key);
    this.#ended.delete(key);
    (hasEnded ? this.#ended : this.#live).add(key, value);
  }

  shrinkTo(bytes: number): void {
    this.#ended.shrinkTo(SHARE_OF_ENDED * bytes);
    this.#live.shrinkTo(bytes - this.#ended.bytes);
  }
}

class Shelf {
  /** The least recent first. */
  readonly values = new Map<string, string>();
  bytes = 0;

  add(key: string, value: string): void {
    this.values.set(key, value);
    this.bytes += BYTES_PER_ENTRY + key.length + value.length;
  }

  delete(key: string): void {
    const value = this.values.get(key);
    if (value === undefined) return;
    this.values.delete(key);
    this.bytes -= BYTES_PER_ENTRY + key.length + value.length;
  }

  shrinkTo(bytes: number): void {
    for (const key of this.values.keys()) {
      if (this.bytes <= bytes) return;
      this.delete(key);
    }
  }
}
