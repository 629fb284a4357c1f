import type { LogRecord } from '../log/index.ts';
import type { Catalog } from '../model/index.ts';
import { type DecodedRecord, positionOf } from '../partition/index.ts';
import { type Decoder, decoderFor } from './decoder.ts';
import type { ProcessorParts } from './parts.ts';
import type { Persist } from './persistent.ts';

/** For the pages of all partitions together. A compressed page can be much longer than it was on the wire. */
const MAX_KEPT_BYTES = 16 * 2 ** 20;
const BYTES_PER_RECORD = 300;

interface Kept {
  readonly from: number;
  readonly records: readonly LogRecord[];
  readonly bytes: number;
}

/** Reads the records that partitions have skipped. */
export class Rereader {
  readonly #parts: ProcessorParts;
  readonly #persist: Persist;
  /** A tick stops in the middle of a page, so each partition's last one is kept while there is room. The latest is last. */
  readonly #kept = new Map<number, Kept>();

  constructor(parts: ProcessorParts, persist: Persist) {
    this.#parts = parts;
    this.#persist = persist;
  }

  /** At least one record from the position on. There must be one. */
  async read(partition: number, position: number, catalog: Catalog): Promise<Iterable<DecodedRecord>> {
    const { log, pipeline } = this.#parts;
    const from = position - positionOf(pipeline.generation, 0);
    const kept = this.#kept.get(partition);
    let records: readonly LogRecord[] = [];
    if (kept && kept.from <= from) records = kept.records.filter(({ offset }) => offset >= from);
    for (let next = from; records.length === 0;)
      ({ records, next } = await this.#persist(() => log.fetch(partition, next)));
    this.#keep(partition, from, records);
    return decoded(records, decoderFor(this.#parts, partition, catalog, 'published'));
  }

  forget(partition: number): void {
    this.#kept.delete(partition);
  }

  #keep(partition: number, from: number, records: readonly LogRecord[]): void {
    this.forget(partition);
    const bytes = records.reduce((sum, { value }) => sum + BYTES_PER_RECORD + value.length, 0);
    let inAll = bytes;
    for (const [other, kept] of [...this.#kept].reverse())
      if ((inAll += kept.bytes) > MAX_KEPT_BYTES) this.forget(other);
    this.#kept.set(partition, { from, records, bytes });
  }
}

function* decoded(records: readonly LogRecord[], decode: Decoder): Generator<DecodedRecord> {
  for (const record of records) yield decode(record);
}
