import { setTimeout as sleep } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import type { Database } from '../../packages/clickhouse/index.ts';
import {
  type Heartbeat,
  addHeartbeatGauge,
  addReasonGauges,
  addWaitingGauges,
  pipelineSeries,
  totalsRegistry,
} from '../../packages/metrics/index.ts';
import type { Catalog, Model } from '../../packages/model/index.ts';
import { STUCK_US } from '../../packages/query/index.ts';
import { readOpenOutages, readSilences } from '../../packages/query-sql/index.ts';
import type { Silence } from '../../packages/rows/index.ts';
import { type StoredTotals, TotalsReader, latestModels, readHeartbeats } from '../../packages/store/index.ts';

/** Well inside Prometheus's default scrape timeout of ten seconds. */
const PATIENCE_MS = 3000;
/** Heartbeats are sought in the journal, and are seconds apart. */
const HEARTBEATS_KEPT_MS = 1000;

/** The whole pipeline's totals, from ClickHouse, so that every replica gives the same answer. */
export class StoredMetrics {
  readonly #database: () => Promise<Database>;
  readonly #catalog: () => Catalog;
  #reader: TotalsReader | undefined;
  #heartbeats: readonly Heartbeat[] = [];
  #heartbeatsReadAtMs = -Infinity;
  #reading: Promise<void> | undefined;
  #last: StoredTotals | undefined;
  #silences: readonly Silence[] = [];

  constructor(database: () => Promise<Database>, catalog: () => Catalog) {
    this.#database = database;
    this.#catalog = catalog;
  }

  /** With ClickHouse away, the last totals that were read. If there are none, nothing: zeros would look like a reset. */
  async registry(): Promise<Registry | undefined> {
    await Promise.race([this.refresh(), sleep(PATIENCE_MS, undefined, { ref: false })]);
    if (!this.#last) return undefined;
    const { totals, waiting } = this.#last;
    const series = this.#last.series.length > 0 ? this.#last.series : pipelineSeries(this.#catalog().models);
    const registry = totalsRegistry(series, totals);
    addHeartbeatGauge(registry, this.#heartbeats, Date.now() * 1000);
    addWaitingGauges(registry, series, waiting, Date.now() * 1000);
    addReasonGauges(registry, series, waiting, this.#silences, Date.now() * 1000);
    return registry;
  }

  /** Never rejects. That ClickHouse is away shows in the health metrics. */
  refresh(): Promise<void> {
    return (this.#reading ??= this.#read()
      .catch(() => undefined)
      .finally(() => (this.#reading = undefined)));
  }

  async #read(): Promise<void> {
    this.#reader ??= new TotalsReader(await this.#database());
    const { waiting } = (this.#last = await this.#reader.read());
    const database = await this.#database();
    if (performance.now() - this.#heartbeatsReadAtMs >= HEARTBEATS_KEPT_MS) {
      this.#heartbeats = await readHeartbeats(database, Date.now() * 1000);
      this.#heartbeatsReadAtMs = performance.now();
    }
    const models = async (): Promise<readonly Model[]> => (await latestModels(database)) ?? this.#catalog().models;
    // It reads the journal, which is spared while all that waits is young or has a reason.
    const isUnexplained = waiting.reasons?.some(
      ({ reason, since_us }) => !reason && Date.now() * 1000 - since_us > STUCK_US,
    );
    const open = isUnexplained ? await readOpenOutages(database, Date.now() * 1000) : [];
    this.#silences = await readSilences(database, models, waiting, open);
  }
}
