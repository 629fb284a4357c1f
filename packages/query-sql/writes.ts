// Client writes by their times, and the actions that one caused.
import { type Database, among } from '../clickhouse/index.ts';
import type { TypedReference } from '../engine/index.ts';
import { formatTime } from '../events/index.ts';
import { MAX_IN_TIMELINE, type TimelineRow } from '../query/index.ts';
import { type RawEvent, timeUsOf, toRawEvent } from '../rows/index.ts';
import {
  type ActionRow,
  EVENT_COLUMNS,
  type EventRow,
  actionColumnsFor,
  fieldsFromActionRow,
  fromEventRow,
} from '../store/index.ts';
import { fewCurrent } from './current.ts';

export async function readEventsAt(database: Database, timesUs: readonly number[]): Promise<RawEvent[]> {
  if (timesUs.length === 0) return [];
  const rows = await database.rows<EventRow>(
    `SELECT ${EVENT_COLUMNS} FROM journal PREWHERE ${among('time', timesUs)} WHERE kind = 'event'`,
  );
  return rows.map(fromEventRow).map(toRawEvent);
}

/** As rows name them. A retention may have deleted their events. */
export async function readCausingWrites(database: Database, timeUs: number): Promise<TypedReference[]> {
  const rows = await database.rows<Record<'kind' | 'identity' | 'writer', string>>(
    `SELECT DISTINCT last_client_write_type AS kind, last_client_write_id AS identity, last_client_write_source AS writer
     FROM action_versions WHERE ${among('last_client_write_time', [timeUs])}`,
  );
  return rows.map(({ kind, identity, writer }) => ({
    type: kind,
    id: identity,
    source: writer,
    time: formatTime(timeUs),
  }));
}

const FIELDS = ['id', 'source', 'type', 'scope', 'time', 'data', 'latency_us', 'path'] as const;

export async function readCaused(
  database: Database,
  write: TypedReference,
): Promise<{ rows: TimelineRow[]; count: number }> {
  const isCaused = `${among('last_client_write_time', [timeUsOf(write)])}
    AND last_client_write_id = {id:String} AND last_client_write_source = {source:String}`;
  const rows = await database.rows<ActionRow & { all: number }>(
    `SELECT ${actionColumnsFor(FIELDS)}, count() OVER () AS all
     FROM ${fewCurrent(isCaused)}
     ORDER BY latency_us DESC, time DESC, source DESC, id DESC LIMIT ${MAX_IN_TIMELINE}`,
    { id: write.id, source: write.source },
  );
  return { rows: rows.map((row) => fieldsFromActionRow(row, FIELDS)), count: rows[0]?.all ?? 0 };
}
