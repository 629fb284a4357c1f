import { type LogRecord, decodeRecord, isPublished } from '../log/index.ts';
import type { Catalog } from '../model/index.ts';
import { type DecodedRecord, positionOf } from '../partition/index.ts';
import type { ProcessorParts } from './parts.ts';

export type Decoder = (record: LogRecord) => DecodedRecord;

/** A partition with a backlog passes each record twice, and takes it once. The other time it is left with no inputs. */
export function decoderFor(
  { log, pipeline, sourcesFor, timezone }: ProcessorParts,
  partition: number,
  catalog: Catalog,
  wanted: 'all' | 'published' | 'own',
): Decoder {
  const options = { sources: sourcesFor(catalog), timezone };
  const place = `${log.name}, partition ${partition}, offset `;
  return (record) => {
    const { offset, timeUs } = record;
    const published = isPublished(record);
    const isWanted = wanted === 'all' || wanted === (published ? 'published' : 'own');
    const inputs = isWanted ? decodeRecord(pipeline.id, record, place + offset, options) : [];
    return { position: positionOf(pipeline.generation, offset), timeUs, isPublished: published, inputs };
  };
}
