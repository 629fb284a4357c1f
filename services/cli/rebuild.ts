import { Command } from 'commander';
import type { Database } from '../../packages/clickhouse/index.ts';
import type { Catalog } from '../../packages/model/index.ts';
import { formatCount, plural } from '../../packages/text/index.ts';
import { Failure } from './errors.ts';
import { loadCatalog, modelOption } from './options.ts';
import { addStorageOptions, existingStorageOf } from './storage.ts';

export function rebuildCommand(): Command {
  const command = new Command('rebuild')
    .description('Compute every row again from the stored events. Totals do not change. It is safe to interrupt.')
    .addOption(modelOption())
    .option('--force', 'has no effect: rows whose events a retention has deleted are left alone');
  command.options[0]!.description = 'as for serve (default: the models that the pipeline has now)';
  return addStorageOptions(command).action(async ({ model }: { model?: string[] }) => {
    const catalog = model && loadCatalog(model);
    const { connect } = await import('../server/storage.ts');
    const storage = existingStorageOf(command);
    const database = await connect(storage);
    await run(database, catalog, storage.clickhouseCluster).finally(() => database.close());
  });
}

async function run(database: Database, catalog: Catalog | undefined, cluster: string | undefined): Promise<void> {
  const { checkFormat, migrate } = await import('../../packages/clickhouse/index.ts');
  const { ClickHouseStore, storedCatalog } = await import('../../packages/store/index.ts');
  const { rebuild } = await import('../../packages/partition/index.ts');
  const store = new ClickHouseStore(database);
  const pipeline = (await checkFormat(database)) > 0 ? await store.pipeline() : undefined;
  if (!pipeline) throw new Failure(`${database.name} holds no pipeline`);
  await migrate(database, cluster);
  let rows = 0;
  for await (const progress of rebuild(store, pipeline, catalog ?? (await storedCatalog(database, pipeline)))) {
    console.error(`${formatCount(progress.events)} of ${plural(progress.eventsInAll, 'event')}`);
    rows = progress.rows;
  }
  console.error(`Rebuilt ${plural(rows, 'row')}.`);
}
