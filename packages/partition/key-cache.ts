import type { KeyState } from '../engine/index.ts';

/** What an entry takes beside its text. */
const BYTES_PER_ENTRY = 150;

/** The states of the keys that were last used or sealed, as they stand at `sealedUs`. It only saves reading them. */
export class KeyCache {
  sealedUs: number;
  /** The least recent first. */
  readonly #values = new Map<string, string>();
  #bytes = 0;

  constructor(sealedUs: number) {
    this.sealedUs = sealedUs;
  }

  get(key: string): KeyState | undefined {
    const value = this.#values.get(key);
    return value === undefined ? undefined : { key, value };
  }

  set({ key, value }: KeyState): void {
    this.delete(key);
    this.#values.set(key, value);
    this.#bytes += BYTES_PER_ENTRY + key.length + value.length;
  }

  delete(key: string): void {
    const value = this.#values.get(key);
    if (value === undefined) return;
    this.#values.delete(key);
    this.#bytes -= BYTES_PER_ENTRY + key.length + value.length;
  }

  shrinkTo(bytes: number): void {
    for (const key of this.#values.keys()) {
      if (this.#bytes <= bytes) return;
      this.delete(key);
    }
  }
}
