// Most keys that a partition asks for are new, and finding that out in ClickHouse costs more as the history grows.
// A Bloom filter of the stored keys says it at once. It has a fixed size: as it fills, it only spares fewer lookups.
import type { Database } from '../clickhouse/index.ts';

/** 16 MiB. With ten million keys, one new key in 200 is looked up all the same. */
const BITS = 2 ** 27;
const PROBES = 4;
const HASHES_PER_PAGE = 50_000;
/** A partition with more would fill the filter, and reading them would be in vain. */
const MAX_PAGES = 200;

/** How far a partition's stored keys have been read, in the order of their hashes. */
interface Reading {
  after: number;
  pages: number;
  isWhole: boolean;
}

export class KeyFilter {
  readonly #database: Database;
  #allocated: Int32Array | undefined;
  readonly #readings = new Map<number, Reading>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** For each key that this process stores. */
  add(partition: number, hash: number): void {
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = bitOf(partition, hash, probe);
      this.#bits[bit >>> 5]! |= 1 << bit;
    }
  }

  /** For when other processes may have stored keys of this partition. */
  distrust(partition: number): void {
    this.#readings.delete(partition);
  }

  /** Those that may be stored. That is all of them until the stored keys are read, a page at each call, so that no start waits for it. */
  async candidates(partition: number, hashes: readonly number[]): Promise<readonly number[]> {
    const reading = this.#readings.get(partition) ?? { after: -1, pages: 0, isWhole: false };
    this.#readings.set(partition, reading);
    if (!reading.isWhole && reading.pages < MAX_PAGES) await this.#readPage(partition, reading);
    return reading.isWhole ? hashes.filter((hash) => this.#mayHave(partition, hash)) : hashes;
  }

  /** Many a store is opened for one statement, and never comes to a key. */
  get #bits(): Int32Array {
    return (this.#allocated ??= new Int32Array(BITS / 32));
  }

  #mayHave(partition: number, hash: number): boolean {
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = bitOf(partition, hash, probe);
      if ((this.#bits[bit >>> 5]! & (1 << bit)) === 0) return false;
    }
    return true;
  }

  async #readPage(partition: number, reading: Reading): Promise<void> {
    const [page] = await this.#database.freshRows<{ hashes: number[]; last: number }>(
      ['key_states'],
      `SELECT groupArray(hash) AS hashes, max(hash) AS last FROM (
         SELECT hash FROM key_states WHERE partition = ${partition} AND hash > ${reading.after}
         ORDER BY partition, hash LIMIT ${HASHES_PER_PAGE})`,
    );
    for (const hash of page!.hashes) this.add(partition, hash);
    reading.after = Math.max(reading.after, page!.last);
    reading.pages++;
    reading.isWhole ||= page!.hashes.length < HASHES_PER_PAGE;
  }
}

function bitOf(partition: number, hash: number, probe: number): number {
  let mixed = (hash >>> 0) + Math.imul(probe + PROBES * partition, 0x9e3779b1);
  mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b) + Math.floor(hash / 2 ** 32);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return (mixed ^ (mixed >>> 16)) & (BITS - 1);
}
