// A store of some files' events and results, which lasts for one query.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Database, migrate, sqlTime } from '../../packages/clickhouse/index.ts';
import { toTimedRow } from '../../packages/engine/index.ts';
import { modelSeries } from '../../packages/metrics/index.ts';
import { UNWRITTEN } from '../../packages/partition/index.ts';
import { ClickHouseStore, announceSeries } from '../../packages/store/index.ts';
import { connect } from '../server/storage.ts';
import type { FileOptions } from './files.ts';
import { type Analyzed, analyzeFiles } from './questions.ts';

/** `use` is given the store's folder, which is removed afterwards. */
export async function withFileStore<T>(
  files: readonly string[],
  options: FileOptions,
  use: (data: string) => Promise<T>,
): Promise<T> {
  const analyzed = await analyzeFiles(files, options, Infinity);
  const data = await mkdtemp(join(tmpdir(), 'precursor-sql-'));
  try {
    const database = await connect({ data });
    await fill(database, analyzed).finally(() => database.close());
    return await use(data);
  } finally {
    await rm(data, { recursive: true, force: true });
  }
}

async function fill(database: Database, { findings, events, rejects }: Analyzed): Promise<void> {
  await migrate(database);
  const store = new ClickHouseStore(database);
  const place = (position: number): Record<'partition' | 'position' | 'item', number> => ({
    partition: 0,
    position,
    item: 0,
  });
  await store.writeJournal(
    events.map((event, index) => ({ ...place(index), input: { kind: 'event', event, origin: '' } })),
  );
  await store.writeActions(
    findings.actions.map((action) => ({ row: toTimedRow(action), version: 1, marks: UNWRITTEN })),
  );
  await store.writeRejects(rejects.map((reject, index) => ({ ...place(index), ...reject })));
  await announceSeries(database, findings.catalog.models.flatMap(modelSeries));
  await store.writeCheckpoints([
    {
      partition: 0,
      position: events.length,
      last_record: '',
      progress: '',
      totals: findings.totals.toJSON(),
      waiting: JSON.stringify(findings.waiting),
    },
  ]);
  // In a file, ages count up to the last event.
  const [view] = await database.rows<{ query: string }>(
    "SELECT as_select AS query FROM system.tables WHERE database = currentDatabase() AND name = 'waiting'",
  );
  const end = `toDateTime64('${sqlTime(findings.endUs)}', 6, 'UTC')`;
  await database.command(`CREATE OR REPLACE VIEW waiting AS ${view!.query.replace('now64(6)', end)}`);
}
