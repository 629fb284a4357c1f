// What formats 2 to 4 kept of a partition. It is read once, at the upgrade.
import type { Database } from '../clickhouse/index.ts';
import type { Seal } from '../engine/index.ts';
import { type Event, parseEvent } from '../events/index.ts';
import { ComponentError } from '../health/index.ts';
import type { Model } from '../model/index.ts';
import { BEGINNING_US, type Checkpoint, type Snapshot } from '../partition/index.ts';
import { PAGE_ROWS } from './batches.ts';
import { hasExpiredEvents } from './retention.ts';

type EarlierCheckpoint = Checkpoint & { readonly snapshot_position: number; readonly snapshot_size: number };

/** The first item of a snapshot. */
interface Header {
  readonly models: readonly Model[];
  readonly retiredAtUs?: number;
  readonly sealed: [key: string, fromUs: number, toUs: number][];
}

interface EventState {
  readonly position: number;
  readonly settledUs?: number;
  readonly seal?: Seal;
}

export async function readSnapshot(database: Database, checkpoint: Checkpoint): Promise<Snapshot> {
  const { partition, position, snapshot_position: at, snapshot_size: size } = checkpoint as EarlierCheckpoint;
  const hasExpired = await hasExpiredEvents(database);
  const events: [Event, Seal | undefined][] = [];
  let header: Header | undefined;
  let [settledBefore, sealedUs, count] = [0, BEGINNING_US, 0];
  for (let from = 0; from < size; from += PAGE_ROWS) {
    const rows = await database.freshRows<{ event: string; state: string }>(
      ['snapshots'],
      `SELECT event, state FROM snapshots FINAL
       WHERE partition = {partition:UInt32} AND position = {at:UInt64} AND item >= ${from} AND item < ${from + PAGE_ROWS}
       ORDER BY item`,
      { partition, at },
    );
    count += rows.length;
    if (from === 0 && rows[0]?.event === '') {
      header = JSON.parse(rows.shift()!.state) as Header;
      sealedUs = header.sealed.reduce((us, [, , toUs]) => Math.max(us, toUs), sealedUs);
    }
    for (const row of rows) {
      const [event, state] = [parseEvent(row.event), JSON.parse(row.state) as EventState];
      if (state.settledUs !== undefined) settledBefore = Math.max(settledBefore, state.position + 1);
      // The journal has the later events, unless a retention has deleted them.
      if (hasExpired && state.settledUs !== undefined && event.timeUs <= state.settledUs)
        sealedUs = Math.max(sealedUs, event.timeUs);
      if (hasExpired || event.timeUs <= sealedUs) events.push([event, state.seal]);
    }
  }
  if (!header || count !== size) {
    const message = `the snapshot of partition ${partition} has ${count} rows, and its checkpoint says ${size}`;
    throw new ComponentError('clickhouse', 'other', message);
  }

  const [since] = await database.freshRows<{ models: string; settledBefore: number }>(
    ['journal'],
    `SELECT argMaxIf(data, position, kind = 'models') AS models,
       maxIf(JSONExtractUInt(data, 'settleBefore'), kind = 'tick') AS settledBefore
     FROM journal WHERE partition = {partition:UInt32} AND position >= {at:UInt64} AND position < {position:UInt64}
       AND kind IN ('models', 'tick')`,
    { partition, at, position },
  );
  const models = since!.models ? (JSON.parse(since!.models) as Model[]) : header.models;
  return { models, settledBefore: Math.max(settledBefore, since!.settledBefore), sealedUs, hasExpired, events };
}

/** Those of the partitions that have been upgraded. */
export async function dropSnapshots(database: Database): Promise<void> {
  const rows = await database.rows<{ partition: number; position: number }>(
    "SELECT DISTINCT partition, position FROM snapshots WHERE partition IN (SELECT partition FROM checkpoints WHERE progress != '')",
  );
  for (const { partition, position } of rows)
    await database.command(`ALTER TABLE snapshots DROP PARTITION (${partition}, ${position})`);
}
