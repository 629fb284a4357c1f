// The models that a pipeline has now.
import type { Database } from '../clickhouse/index.ts';
import { Catalog, type Model } from '../model/index.ts';
import type { Pipeline } from '../partition/index.ts';

const LATEST_MODELS = `
  SELECT models FROM (
    SELECT position, data AS models FROM journal WHERE partition = 0 AND kind = 'models'
    UNION ALL
    SELECT position, JSONExtractRaw(state, 'models') FROM snapshots WHERE partition = 0 AND item = 0
  ) ORDER BY position DESC LIMIT 1`;

/** Rows are going to be written by these models, so earlier ones will not do. */
export async function storedCatalog(database: Database, pipeline: Pipeline): Promise<Catalog> {
  return new Catalog(modelsIn(await database.freshRows(['journal', 'snapshots'], LATEST_MODELS)) ?? pipeline.models);
}

/** The models that the pipeline last changed to. */
export async function latestModels(database: Database): Promise<readonly Model[] | undefined> {
  return modelsIn(await database.rows(LATEST_MODELS));
}

function modelsIn([latest]: readonly { models: string }[]): readonly Model[] | undefined {
  return latest && (JSON.parse(latest.models) as Model[]);
}
