import type { LogRecord } from '../log/index.ts';
import type { Catalog } from '../model/index.ts';
import { type DecodedRecord, positionOf } from '../partition/index.ts';
import { type Decoder, decoderFor } from './decoder.ts';
import type { ProcessorParts } from './parts.ts';
import type { Persist } from './persistent.ts';

/** Reads the records that partitions have skipped. */
export class Rereader {
  readonly #parts: ProcessorParts;
  readonly #persist: Persist;
  /** A tick stops in the middle of a page, so each partition's last one is kept. */
  readonly #kept = new Map<number, { readonly from: number; readonly records: readonly LogRecord[] }>();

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
    this.#kept.set(partition, { from, records });
    return decoded(records, decoderFor(this.#parts, partition, catalog, 'published'));
  }

  forget(partition: number): void {
    this.#kept.delete(partition);
  }
}

function* decoded(records: readonly LogRecord[], decode: Decoder): Generator<DecodedRecord> {
  for (const record of records) yield decode(record);
}
