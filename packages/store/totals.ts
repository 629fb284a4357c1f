import { type Database, freshIfAllowed, sqlTime } from '../clickhouse/index.ts';
import { type Labels, type Metric, type Series, Totals, seriesId } from '../metrics/index.ts';
import type { Checkpoint } from '../partition/index.ts';
import { type Waiting, mergeWaiting } from '../rows/index.ts';

export function announceSeries(database: Database, series: readonly Series[]): Promise<void> {
  const announced_at = sqlTime(Date.now() * 1000);
  return database.insert('series_versions', series, ({ metric, labels, bucketsUs }) => {
    return { series: seriesId(metric, labels), bounds_us: bucketsUs, announced_at };
  });
}

export interface StoredTotals {
  /** Empty until a processor has started. */
  readonly series: readonly Series[];
  readonly totals: Totals;
  readonly waiting: Waiting;
}

type StoredCheckpoint = Checkpoint & { readonly announced: string };

/** Reads the whole pipeline's totals. They never go down, even if a later read reaches a replica that is behind. */
export class TotalsReader {
  readonly #database: Database;
  readonly #checkpoints = new Map<number, Pick<Checkpoint, 'partition' | 'position' | 'totals' | 'waiting'>>();
  #known: { announced: string; series: readonly Series[]; ids: ReadonlySet<string> } | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  async read(): Promise<StoredTotals> {
    const query = `SELECT partition, position, totals, waiting, (SELECT max(announced_at) FROM series_versions) AS announced
      FROM checkpoints FINAL`;
    // The first read must not fall below what this process served before it was restarted.
    const checkpoints = await (this.#checkpoints.size === 0
      ? freshIfAllowed<StoredCheckpoint>(this.#database, ['checkpoints'], query)
      : this.#database.rows<StoredCheckpoint>(query));
    const series = await this.#seriesFor(checkpoints);
    for (const checkpoint of checkpoints) {
      const held = this.#checkpoints.get(checkpoint.partition);
      if (!held || held.position < checkpoint.position) this.#checkpoints.set(checkpoint.partition, checkpoint);
    }
    const latest = [...this.#checkpoints.values()];
    const waiting = mergeWaiting(latest.map((checkpoint) => JSON.parse(checkpoint.waiting) as Waiting));
    return { series, totals: new Totals(latest.flatMap(({ totals }) => totals)), waiting };
  }

  /** They are read again only after an announcement, or if one that is not among them has counted something. */
  async #seriesFor(checkpoints: readonly StoredCheckpoint[]): Promise<readonly Series[]> {
    const [known, announced = ''] = [this.#known, checkpoints[0]?.announced];
    const hasAll = checkpoints.every(({ totals }) => totals.every(({ series }) => known?.ids.has(series)));
    if (announced && announced === known?.announced && hasAll) return known.series;
    const series = await this.#database.rows<{ metric: Metric; labels: Labels; bucketsUs: number[] }>(
      'SELECT metric, labels, bounds_us AS bucketsUs FROM series ORDER BY series',
    );
    this.#known = { announced, series, ids: new Set(series.map(({ metric, labels }) => seriesId(metric, labels))) };
    return series;
  }
}
